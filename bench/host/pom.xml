<?xml version="1.0" encoding="UTF-8"?>
<!-- A user's service. bench/versions fills in its version of Spring Boot. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.springframework.boot</groupId>
    <artifactId>spring-boot-starter-parent</artifactId>
    <version>BOOT_VERSION</version>
    <relativePath/>
  </parent>

  <groupId>io.riffle</groupId>
  <artifactId>riffle-bench-host</artifactId>
  <version>0</version>

  <dependencies>
    <dependency>
      <groupId>io.riffle</groupId>
      <artifactId>riffle-starter</artifactId>
      <version>0.1.0-SNAPSHOT</version>
    </dependency>
  </dependencies>
</project>
