<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.riffle</groupId>
    <artifactId>riffle-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>riffle-topology</artifactId>
  <description>Operators, and the stages, exchanges and epochs that run a plan on Kafka Streams</description>

  <dependencies>
    <dependency>
      <groupId>io.riffle</groupId>
      <artifactId>riffle-kafka</artifactId>
    </dependency>
    <dependency>
      <groupId>io.riffle</groupId>
      <artifactId>riffle-state</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>io.riffle</groupId>
      <artifactId>riffle-core</artifactId>
      <type>test-jar</type>
    </dependency>
  </dependencies>
</project>
