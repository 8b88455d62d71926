package io.riffle.app.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.app.harness.Topics;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedBrokerIT {
    private static final int MESSAGES = 10;

    /** How often logs of this process were forced to the disk. */
    private static long syncs() throws JMException {
        MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
        ObjectName flushes = new ObjectName("kafka.log:type=LogFlushStats,name=LogFlushRateAndTimeMs");
        return beans.isRegistered(flushes) ? (Long) beans.getAttribute(flushes, "Count") : 0;
    }

    @Test
    void whatItAcknowledgesIsOnTheDiskAndOutlivesALossOfMetadata(@TempDir Path directory) throws Exception {
        try (EmbeddedBroker broker = new EmbeddedBroker(directory, 0);
                Topics topics = new Topics(broker.bootstrapServers())) {
            topics.create("kept", 1);
            long before = syncs();
            for (int message = 0; message < MESSAGES; message++) {
                topics.send("kept", null, "{}").flush();
            }
            assertThat(syncs() - before).isGreaterThanOrEqualTo(MESSAGES);
        }

        Utils.delete(directory.resolve("__cluster_metadata-0").toFile());

        assertThatThrownBy(() -> new EmbeddedBroker(directory, 0).close())
                .hasMessageContaining("no __cluster_metadata-0");
        assertThat(directory.resolve("kept-0")).isDirectory();
    }
}
