package io.riffle.bench.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.server.EmbeddedBroker;
import java.security.Provider;
import java.security.Security;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import javax.security.auth.callback.CallbackHandler;
import javax.security.sasl.SaslException;
import javax.security.sasl.SaslServer;
import javax.security.sasl.SaslServerFactory;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Has the jar log in as it would to MSK, with made-up credentials, to a broker that looks at the key but not at the signature. */
public final class IamLogin implements SaslServerFactory {
    private static final String MECHANISM = "AWS_MSK_IAM";
    private static final String KEY = "MADEUPKEY";
    private static final AtomicInteger LOGINS = new AtomicInteger();

    static void run(Rig rig) throws Exception {
        Provider provider = new Provider("msk", "1", "") {};
        provider.put("SaslServerFactory." + MECHANISM, IamLogin.class.getName());
        Security.addProvider(provider);
        String client = "127.0.0.1:" + RiffleProcess.freePort();
        String plain = "127.0.0.1:" + RiffleProcess.freePort();
        String controller = "127.0.0.1:" + RiffleProcess.freePort();
        String listeners = "PLAINTEXT://" + plain + ",SASL_PLAINTEXT://" + client;
        Map<String, String> settings = Map.of(
                "listeners",
                listeners + ",CONTROLLER://" + controller,
                "advertised.listeners",
                listeners,
                "listener.security.protocol.map",
                "PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT",
                "controller.quorum.voters",
                "1@" + controller,
                "sasl.enabled.mechanisms",
                MECHANISM,
                "listener.name.sasl_plaintext.aws_msk_iam.sasl.jaas.config",
                "org.apache.kafka.common.security.plain.PlainLoginModule required;");
        String kafka = "--spring.kafka.properties.";
        try (EmbeddedBroker broker = new EmbeddedBroker(rig.directory().resolve("kafka"), 0, settings);
                RiffleProcess server = new RiffleProcess(
                        rig.directory().resolve("server"),
                        RiffleProcess.QUICK_START,
                        "serve",
                        "--bootstrap-servers=" + client,
                        kafka + "security.protocol=SASL_PLAINTEXT",
                        kafka + "sasl.mechanism=" + MECHANISM,
                        kafka + "sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required;",
                        kafka + "sasl.client.callback.handler.class="
                                + "software.amazon.msk.auth.iam.IAMClientCallbackHandler")) {
            server.environment()
                    .putAll(Map.of(
                            "AWS_ACCESS_KEY_ID", KEY,
                            "AWS_SECRET_ACCESS_KEY", "made-up",
                            "AWS_REGION", "eu-west-1",
                            "AWS_EC2_METADATA_DISABLED", "true"));
            String rows = server.start().client().rows("""
                    CREATE TABLE t (n int); INSERT INTO t VALUES (1), (2);
                    CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM t; SELECT * FROM total""");
            if (!rows.equals("[[3]]")) {
                throw new IllegalStateException("the view has " + rows);
            }
            System.out.println("The view is right, after " + LOGINS + " logins");
        }
    }

    @Override
    public String[] getMechanismNames(Map<String, ?> properties) {
        return new String[] {MECHANISM};
    }

    @Override
    public SaslServer createSaslServer(
            String mechanism, String protocol, String server, Map<String, ?> properties, CallbackHandler handler) {
        return new Exchange();
    }

    private static final class Exchange implements SaslServer {
        private boolean isComplete;

        @Override
        public byte[] evaluateResponse(byte[] response) throws SaslException {
            JsonNode request = JsonMapper.shared().readTree(response);
            if (!request.path("x-amz-credential").asString("").startsWith(KEY + "/")
                    || !request.hasNonNull("x-amz-signature")) {
                throw new SaslException("the request is not signed with the key");
            }
            isComplete = true;
            return "{\"version\": \"2020_10_22\", \"request-id\": \"%s\"}"
                    .formatted(LOGINS.incrementAndGet())
                    .getBytes(UTF_8);
        }

        @Override
        public boolean isComplete() {
            return isComplete;
        }

        @Override
        public String getMechanismName() {
            return MECHANISM;
        }

        @Override
        public String getAuthorizationID() {
            return KEY;
        }

        @Override
        public @Nullable Object getNegotiatedProperty(String name) {
            return null;
        }

        @Override
        public byte[] wrap(byte[] bytes, int offset, int length) {
            throw new IllegalStateException("the mechanism has no security layer");
        }

        @Override
        public byte[] unwrap(byte[] bytes, int offset, int length) {
            return wrap(bytes, offset, length);
        }

        @Override
        public void dispose() {
            // It holds nothing.
        }
    }
}
