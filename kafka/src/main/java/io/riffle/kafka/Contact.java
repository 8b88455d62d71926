package io.riffle.kafka;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The admin client, and whether Kafka is there. It is away once no broker takes a connection, or none has answered for a long while.
 * Requests then fail at once. While no broker takes a connection there is no admin client either, since one would spin.
 */
final class Contact implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Contact.class);
    private static final Pattern ADDRESS = Pattern.compile("(?:\\w+://)?\\[?([\\w.:%-]+)]?:(\\d{1,5})");
    private static final int LOOK_MILLIS = 1000;
    private static final int CONNECT_MILLIS = 2000;

    /** A broker that takes connections may just be slow, so it gets about as long as any request gives it. */
    private static final int MOST_SILENCES = 10;

    private final Map<String, Object> settings;
    private final List<String> bootstrap;
    private final Job watch;
    private List<String> brokers = List.of();
    private int silences;
    private boolean closed;
    private volatile @Nullable Admin admin;
    private volatile @Nullable SqlException absence;

    /** Throws if Kafka is there and a client refuses the settings. */
    Contact(Map<String, Object> settings, Time time) {
        this.settings = settings;
        this.bootstrap = new AdminClientConfig(settings).getList(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG);
        if (anyListens()) {
            admin = Admin.create(settings);
        } else {
            lose(nobodyListens());
        }
        this.watch = time.job("Watching Kafka", Job.Kind.CALL, this::look);
        watch.wake();
    }

    /** Throws while Kafka is away. */
    Admin admin() {
        Admin open = admin;
        SqlException cause = absence;
        if (open == null || cause != null) {
            throw cause == null ? SqlState.CANNOT_CONNECT_NOW.error("the server is stopping") : cause;
        }
        return open;
    }

    Optional<SqlException> absence() {
        return Optional.ofNullable(absence);
    }

    private long look() {
        try {
            Admin open = admin == null && anyListens() ? replace(Admin.create(settings)) : admin;
            if (open != null) {
                ask(open);
            }
        } catch (KafkaException e) {
            lose(Requests.failure(e));
        }
        return LOOK_MILLIS;
    }

    private void ask(Admin open) {
        try {
            brokers =
                    Requests.get(open.describeCluster(new DescribeClusterOptions().timeoutMs(LOOK_MILLIS))
                                    .nodes())
                            .stream()
                            .map(node -> node.host() + ":" + node.port())
                            .toList();
            silences = 0;
            if (absence != null) {
                absence = null;
                LOG.info("Kafka answers again");
            }
        } catch (SqlException e) {
            if (!anyListens()) {
                lose(nobodyListens());
            } else if (++silences >= MOST_SILENCES) {
                lose(e.getCause() instanceof TimeoutException ? away("answers") : e);
            }
        }
    }

    private SqlException nobodyListens() {
        return away("takes a connection");
    }

    private SqlException away(String what) {
        return Requests.failure(
                new TimeoutException("no broker at %s %s".formatted(String.join(",", bootstrap), what)));
    }

    /** The next admin client starts from the bootstrap servers again, which may have moved. */
    private synchronized void lose(SqlException cause) {
        if (absence == null && !closed) {
            LOG.warn("{}; waiting for it", cause.detail());
        }
        absence = cause;
        silences = 0;
        replace(null);
    }

    private synchronized @Nullable Admin replace(@Nullable Admin next) {
        Admin unwanted = closed ? next : admin;
        admin = closed ? null : next;
        if (unwanted != null) {
            unwanted.close(Duration.ZERO);
        }
        return admin;
    }

    private boolean anyListens() {
        return bootstrap.isEmpty()
                || Stream.concat(bootstrap.stream(), brokers.stream())
                        .distinct()
                        .anyMatch(Contact::listens);
    }

    /** What is no address counts as listening, so that a client gets to say what is wrong with it. */
    private static boolean listens(String address) {
        Matcher parts = ADDRESS.matcher(address.strip());
        if (!parts.matches() || Integer.parseInt(parts.group(2)) > 0xFFFF) {
            return true;
        }
        try {
            return Stream.of(InetAddress.getAllByName(parts.group(1)))
                    .anyMatch(host -> listens(new InetSocketAddress(host, Integer.parseInt(parts.group(2)))));
        } catch (IOException e) {
            return false;
        }
    }

    private static boolean listens(InetSocketAddress address) {
        try (Socket socket = new Socket()) {
            socket.connect(address, CONNECT_MILLIS);
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    @Override
    public void close() {
        Admin open;
        synchronized (this) {
            closed = true;
            open = admin;
            admin = null;
        }
        watch.close();
        if (open != null) {
            open.close(Duration.ofSeconds(2));
        }
    }
}
