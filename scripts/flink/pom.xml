<?xml version="1.0" encoding="UTF-8"?>
<!-- Nothing is built from this. flink.py has Maven copy these jars and all that they need. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>gramtune</groupId>
  <artifactId>flink</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <!-- Beam's job server, which brings Flink 1.20.3 with it. -->
    <dependency>
      <groupId>org.apache.beam</groupId>
      <artifactId>beam-runners-flink-1.20</artifactId>
      <version>2.77.0</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>2.0.16</version>
    </dependency>
  </dependencies>
</project>
