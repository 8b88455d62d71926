package io.riffle.pgwire;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.ongres.scram.common.ScramFunctions;
import com.ongres.scram.common.ScramMechanism;
import com.ongres.scram.common.StringPreparation;
import io.riffle.engine.Grant;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The server's side of SCRAM-SHA-256. The user's name counts for nothing, so a proof is tried against each known password. */
final class Scram {

    static final String MECHANISM = "SCRAM-SHA-256";

    private static final ScramMechanism SHA_256 = ScramMechanism.SCRAM_SHA_256;
    private static final int ITERATIONS = 4096;
    private static final Pattern FIRST = Pattern.compile("([ny],,)(n=[^,]*,r=([!-+\\--~]+)(?:,.*)?)");
    private static final Pattern FINAL = Pattern.compile("(c=([^,]*),r=([^,]*)(?:,.*)?),p=([A-Za-z0-9+/]{43}=)");

    private record Keys(byte[] stored, byte[] server, Grant grant) {}

    /** What a right proof gives: the server's last message, and what the password allows. */
    record Success(String message, Grant grant) {}

    private final SecureRandom random = new SecureRandom();
    private final byte[] salt = ScramFunctions.salt(16, random);
    private final List<Keys> known = new ArrayList<>();

    Scram(Map<String, Grant> passwords) {
        passwords.forEach((password, grant) -> {
            byte[] salted = ScramFunctions.saltedPassword(
                    SHA_256, StringPreparation.POSTGRESQL_PREPARATION, password.toCharArray(), salt, ITERATIONS);
            known.add(new Keys(
                    ScramFunctions.storedKey(SHA_256, ScramFunctions.clientKey(SHA_256, salted)),
                    ScramFunctions.serverKey(SHA_256, salted),
                    grant));
        });
    }

    /** One client's exchange. */
    final class Exchange {
        private final Matcher first;
        private final String nonce;

        Exchange(String clientFirst) {
            first = FIRST.matcher(clientFirst);
            if (!first.matches()) {
                throw Message.malformed("it is not the first message of " + MECHANISM);
            }
            nonce = first.group(3) + ScramFunctions.nonce(24, random);
        }

        String challenge() {
            return "r=" + nonce + ",s=" + Base64.getEncoder().encodeToString(salt) + ",i=" + ITERATIONS;
        }

        Optional<Success> finish(String clientFinal) {
            Matcher last = FINAL.matcher(clientFinal);
            if (!last.matches()
                    || !last.group(2)
                            .equals(Base64.getEncoder()
                                    .encodeToString(first.group(1).getBytes(UTF_8)))
                    || !last.group(3).equals(nonce)) {
                throw Message.malformed("it is not the last message of this " + MECHANISM + " exchange");
            }
            String signed = first.group(2) + "," + challenge() + "," + last.group(1);
            byte[] proof = Base64.getDecoder().decode(last.group(4));
            return known.stream()
                    .filter(keys -> ScramFunctions.verifyClientProof(SHA_256, proof, keys.stored(), signed))
                    .findFirst()
                    .map(keys -> new Success(
                            "v="
                                    + Base64.getEncoder()
                                            .encodeToString(
                                                    ScramFunctions.serverSignature(SHA_256, keys.server(), signed)),
                            keys.grant()));
        }
    }
}
