<?xml version="1.0" encoding="UTF-8"?>
<!-- The class path of a broker of any version. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.riffle</groupId>
  <artifactId>riffle-bench-broker</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>${broker.version}</version>
    </dependency>
  </dependencies>
</project>
