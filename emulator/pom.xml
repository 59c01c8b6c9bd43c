<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.lakerail</groupId>
    <artifactId>lakerail-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>lakerail-emulator</artifactId>
  <name>Lakerail emulator</name>

  <dependencies>
    <dependency>
      <groupId>org.apache.iceberg</groupId>
      <artifactId>iceberg-core</artifactId>
      <version>1.10.1</version>
      <scope>compile</scope>
    </dependency>
  </dependencies>
</project>
