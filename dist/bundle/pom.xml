<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.lakerail</groupId>
    <artifactId>lakerail-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>
  <artifactId>lakerail-gcp-bundle</artifactId>
  <packaging>pom</packaging>
  <name>Lakerail GCP bundle</name>
  <description>Google's storage and auth clients for Iceberg's GCSFileIO and GoogleAuthManager, without gRPC's transport.</description>

  <properties>
    <line.directory>target</line.directory>
    <bundle.jar>${project.build.directory}/${project.build.finalName}.jar</bundle.jar>
    <bundle.stamp>${project.build.directory}/shaded.stamp</bundle.stamp>
  </properties>

  <dependencies>
    <dependency>
      <groupId>com.google.cloud</groupId>
      <artifactId>google-cloud-storage</artifactId>
    </dependency>
  </dependencies>

  <!-- The jar is made by the compile phase, so that "mvn test" finds it too. -->
  <build>
    <plugins>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <executions>
          <execution>
            <id>skip-if-unchanged</id>
            <phase>initialize</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <exportAntProperties>true</exportAntProperties>
              <target>
                <condition property="bundle.unchanged" else="false">
                  <and>
                    <available file="${bundle.jar}"/>
                    <uptodate targetfile="${bundle.stamp}">
                      <srcfiles dir="${maven.multiModuleProjectDirectory}" includes="pom.xml dist/bundle/pom.xml dist/bundle/THIRD-PARTY.txt"/>
                    </uptodate>
                  </and>
                </condition>
              </target>
            </configuration>
          </execution>
          <execution>
            <id>stamp</id>
            <phase>compile</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <touch file="${bundle.stamp}"/>
                <attachartifact file="${bundle.jar}" type="jar"/>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <phase>process-resources</phase>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <skip>${bundle.unchanged}</skip>
              <outputFile>${bundle.jar}</outputFile>
              <createDependencyReducedPom>false</createDependencyReducedPom>
              <!-- Each of these has its entry in THIRD-PARTY.txt. -->
              <artifactSet>
                <includes>
                  <include>com.fasterxml.jackson.core:jackson-core</include>
                  <include>com.google.api:api-common</include>
                  <include>com.google.api:gax</include>
                  <include>com.google.api:gax-httpjson</include>
                  <include>com.google.api-client:google-api-client</include>
                  <include>com.google.api.grpc:proto-google-cloud-storage-v2</include>
                  <include>com.google.api.grpc:proto-google-common-protos</include>
                  <include>com.google.api.grpc:proto-google-iam-v1</include>
                  <include>com.google.apis:google-api-services-storage</include>
                  <include>com.google.auth:*</include>
                  <include>com.google.cloud:google-cloud-core</include>
                  <include>com.google.cloud:google-cloud-core-http</include>
                  <include>com.google.cloud:google-cloud-storage</include>
                  <include>com.google.code.gson:gson</include>
                  <include>com.google.guava:failureaccess</include>
                  <include>com.google.guava:guava</include>
                  <include>com.google.http-client:*</include>
                  <include>com.google.oauth-client:*</include>
                  <include>com.google.protobuf:*</include>
                  <include>commons-codec:commons-codec</include>
                  <include>io.grpc:grpc-api</include>
                  <include>io.opencensus:*</include>
                  <include>io.opentelemetry:opentelemetry-api</include>
                  <include>io.opentelemetry:opentelemetry-common</include>
                  <include>io.opentelemetry:opentelemetry-context</include>
                  <include>org.apache.httpcomponents:*</include>
                  <include>org.threeten:threetenbp</include>
                </includes>
              </artifactSet>
              <!-- What Spark has another version of. Iceberg links Google's own packages by name. -->
              <relocations>
                <relocation>
                  <pattern>com.fasterxml.</pattern>
                  <shadedPattern>dev.lakerail.shaded.com.fasterxml.</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>com.google.common.</pattern>
                  <shadedPattern>dev.lakerail.shaded.com.google.common.</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>com.google.thirdparty.</pattern>
                  <shadedPattern>dev.lakerail.shaded.com.google.thirdparty.</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>com.google.gson.</pattern>
                  <shadedPattern>dev.lakerail.shaded.com.google.gson.</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>com.google.protobuf.</pattern>
                  <shadedPattern>dev.lakerail.shaded.com.google.protobuf.</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>io.grpc.</pattern>
                  <shadedPattern>dev.lakerail.shaded.io.grpc.</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>io.opencensus.</pattern>
                  <shadedPattern>dev.lakerail.shaded.io.opencensus.</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>io.opentelemetry.</pattern>
                  <shadedPattern>dev.lakerail.shaded.io.opentelemetry.</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>org.apache.commons.codec.</pattern>
                  <shadedPattern>dev.lakerail.shaded.org.apache.commons.codec.</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>org.apache.http.</pattern>
                  <shadedPattern>dev.lakerail.shaded.org.apache.http.</shadedPattern>
                </relocation>
                <!-- Not bundled, so the JVM's own TLS is used. A cluster's Conscrypt may lack methods that gax calls. -->
                <relocation>
                  <pattern>org.conscrypt.</pattern>
                  <shadedPattern>dev.lakerail.shaded.org.conscrypt.</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>org.threeten.bp.</pattern>
                  <shadedPattern>dev.lakerail.shaded.org.threeten.bp.</shadedPattern>
                </relocation>
              </relocations>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>**/*.proto</exclude>
                    <exclude>com/google/apps/**</exclude>
                    <exclude>com/google/shopping/**</exclude>
                    <exclude>**/module-info.class</exclude>
                    <exclude>META-INF/DEPENDENCIES</exclude>
                    <exclude>META-INF/INDEX.LIST</exclude>
                    <exclude>META-INF/LICENSE*</exclude>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                    <exclude>META-INF/native-image/**</exclude>
                    <exclude>META-INF/proguard/**</exclude>
                    <exclude>META-INF/versions/**</exclude>
                  </excludes>
                </filter>
              </filters>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ApacheNoticeResourceTransformer">
                  <addHeader>false</addHeader>
                  <projectName>${project.name}</projectName>
                  <copyright>Copyright the Lakerail contributors</copyright>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.IncludeResourceTransformer">
                  <resource>META-INF/LICENSE</resource>
                  <file>${maven.multiModuleProjectDirectory}/LICENSE</file>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.IncludeResourceTransformer">
                  <resource>META-INF/THIRD-PARTY.txt</resource>
                  <file>${project.basedir}/THIRD-PARTY.txt</file>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
