package io.riffle.app;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What each layer may not know. */
class LayersTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("/sql/grammar/") && !location.contains("-tests.jar"))
            .importPackages("io.riffle");

    private static final Map<String, String> LIBRARIES = Map.of(
            "Kafka", "org.apache.kafka..",
            "Streams", "org.apache.kafka.streams..",
            "Broker", "kafka..",
            "Calcite", "org.apache.calcite..",
            "Spring", "org.springframework..",
            "Iceberg", "org.apache.iceberg..");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            core..              | Kafka Calcite Spring sql serdes state kafka topology engine starter app
            sql..               | Kafka Spring serdes state kafka topology engine starter app
            serdes..            | Streams Calcite Spring sql state kafka topology engine starter app
            state..             | Calcite Spring sql serdes kafka topology engine starter app
            state               | Kafka
            kafka..             | Streams Calcite Spring core.plan sql state topology engine starter app
            topology..          | Calcite Spring sql engine starter app
            topology.operator.. | Kafka
            topology.epoch..    | Kafka
            topology.read..     | Kafka
            topology.local..    | Kafka
            topology.input..    | Kafka
            topology.pool..     | Kafka
            topology.move..     | Kafka
            topology.transaction..| Kafka
            topology.memory..   | Kafka
            compaction..        | Kafka Calcite Spring sql serdes state kafka topology engine starter app
            engine..            | Streams Broker Iceberg Calcite Spring starter app pgwire
            pgwire..            | Kafka Calcite Spring serdes state kafka topology starter app
            starter..           | Broker Iceberg Calcite app
            """)
    void aLayerKnowsNothingOf(String layer, String forbidden) {
        String[] packages = Arrays.stream(forbidden.split(" "))
                .map(name -> LIBRARIES.getOrDefault(name, "io.riffle." + name + ".."))
                .toArray(String[]::new);

        noClasses()
                .that()
                .resideInAPackage("io.riffle." + layer)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(packages)
                .check(CLASSES);
    }

    /** The others must run on whichever version of Kafka an application brings. The server brings its own. */
    @Test
    void onlyTheTapsUseKafkasInternalClasses() {
        noClasses()
                .that()
                .haveNameNotMatching(
                        "io\\.riffle\\.(app\\..*|kafka\\.(ClientTap|Decompression|WholeFetches|WholeSends).*)")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        "org\\.apache\\.kafka\\.(.*\\.internals?|clients|common\\.(compress|message|record|requests|utils))"
                                + "\\.(?!Bytes$)[A-Z].*")
                .check(CLASSES);
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("io.riffle.(**)").should().beFreeOfCycles().check(CLASSES);
    }
}
