FROM eclipse-temurin:17-jdk AS build
WORKDIR /source
COPY . .
RUN ./mvnw --batch-mode --quiet -Dquick -DskipTests -pl app -am package

FROM eclipse-temurin:17-jre
RUN useradd --system riffle && install -d -o riffle /data /warehouse
COPY --from=build /source/app/target/riffle.jar /opt/riffle.jar
COPY app/unpack /opt/unpack
RUN /opt/unpack /opt/riffle.jar /opt/riffle
USER riffle
WORKDIR /data
VOLUME /data
EXPOSE 8080
# On this address the server starts only with RIFFLE_AUTH_ADMINTOKENS or another way to authenticate.
ENV SERVER_ADDRESS=0.0.0.0
# The other half is for RocksDB and threads.
ENTRYPOINT ["java", "-XX:MaxRAMPercentage=50", "@/opt/riffle/options"]
CMD ["serve"]
