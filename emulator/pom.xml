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
  <description>The Lakehouse runtime catalog, Cloud Storage and Google's token endpoint, on loopback.</description>

  <properties>
    <!-- Relocated, so it need not follow the Iceberg that the plugin is built against. -->
    <emulator.iceberg.version>1.10.1</emulator.iceberg.version>
    <!-- One jar serves every Spark line. -->
    <line.directory>target</line.directory>
    <emulator.stamp>${project.build.directory}/shaded.stamp</emulator.stamp>
  </properties>

  <!-- All optional: the jar holds relocated copies, and nothing may leak to those who depend on it. -->
  <dependencies>
    <dependency>
      <groupId>org.apache.iceberg</groupId>
      <artifactId>iceberg-api</artifactId>
      <version>${emulator.iceberg.version}</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.apache.iceberg</groupId>
      <artifactId>iceberg-core</artifactId>
      <version>${emulator.iceberg.version}</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>2.19.2</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
      <version>2.19.2</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>com.github.ben-manes.caffeine</groupId>
      <artifactId>caffeine</artifactId>
      <version>2.9.3</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.apache.httpcomponents.core5</groupId>
      <artifactId>httpcore5</artifactId>
      <version>5.3.6</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>2.0.17</version>
      <scope>runtime</scope>
      <optional>true</optional>
    </dependency>

    <dependency>
      <groupId>org.apache.iceberg</groupId>
      <artifactId>iceberg-gcp</artifactId>
      <version>${emulator.iceberg.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.google.cloud</groupId>
      <artifactId>google-cloud-storage</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.google.cloud.bigdataoss</groupId>
      <artifactId>gcs-connector</artifactId>
      <version>4.0.4</version>
      <classifier>shaded</classifier>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-client-runtime</artifactId>
      <version>3.3.4</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <executions>
          <execution>
            <id>skip-if-unchanged</id>
            <phase>compile</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <exportAntProperties>true</exportAntProperties>
              <target>
                <condition property="emulator.unchanged" else="false">
                  <and>
                    <available file="${project.build.directory}/${project.build.finalName}.jar"/>
                    <uptodate targetfile="${emulator.stamp}">
                      <srcfiles dir="${maven.multiModuleProjectDirectory}" includes="pom.xml emulator/pom.xml emulator/target/classes/**"/>
                    </uptodate>
                  </and>
                </condition>
                <condition property="emulator.changed" value="false" else="true">
                  <istrue value="${emulator.unchanged}"/>
                </condition>
              </target>
            </configuration>
          </execution>
          <execution>
            <id>stamp</id>
            <phase>generate-test-sources</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <touch file="${emulator.stamp}"/>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <!-- The jar is made before the tests, so that they, and other modules', run on what is released. -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <id>default-jar</id>
            <phase>process-classes</phase>
            <configuration>
              <forceCreation>${emulator.changed}</forceCreation>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <phase>process-classes</phase>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <skip>${emulator.unchanged}</skip>
              <createDependencyReducedPom>false</createDependencyReducedPom>
              <artifactSet>
                <!-- The service reads and writes metadata.json only: no manifests, no HTTP client. -->
                <includes>
                  <include>org.apache.iceberg:*</include>
                  <include>com.fasterxml.jackson.core:*</include>
                  <include>com.github.ben-manes.caffeine:caffeine</include>
                  <include>org.apache.httpcomponents.core5:httpcore5</include>
                  <include>org.slf4j:*</include>
                </includes>
              </artifactSet>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                    <exclude>META-INF/DEPENDENCIES</exclude>
                    <exclude>META-INF/maven/**</exclude>
                    <exclude>META-INF/versions/**</exclude>
                    <exclude>META-INF/proguard/**</exclude>
                    <exclude>META-INF/jandex.idx</exclude>
                    <exclude>module-info.class</exclude>
                    <!-- It would pass for the version of the Iceberg beside it. -->
                    <exclude>iceberg-build.properties</exclude>
                  </excludes>
                </filter>
              </filters>
              <relocations>
                <relocation>
                  <pattern>org.apache</pattern>
                  <shadedPattern>dev.lakerail.emulator.shaded.apache</shadedPattern>
                  <!-- Class names that the emulator hands to clients as settings. -->
                  <excludes>
                    <exclude>org.apache.iceberg.gcp.**</exclude>
                  </excludes>
                </relocation>
                <relocation>
                  <pattern>com.fasterxml</pattern>
                  <shadedPattern>dev.lakerail.emulator.shaded.fasterxml</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>com.github.benmanes</pattern>
                  <shadedPattern>dev.lakerail.emulator.shaded.benmanes</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>org.slf4j</pattern>
                  <shadedPattern>dev.lakerail.emulator.shaded.slf4j</shadedPattern>
                </relocation>
              </relocations>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>LICENSE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>NOTICE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/LICENSE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/LICENSE.txt</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/NOTICE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <mainClass>dev.lakerail.emulator.Main</mainClass>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <classesDirectory>${project.build.directory}/${project.build.finalName}.jar</classesDirectory>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
