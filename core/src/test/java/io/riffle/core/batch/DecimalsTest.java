package io.riffle.core.batch;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Random;
import org.junit.jupiter.api.Test;

class DecimalsTest {
    @Test
    void givesWhatTheJdkGives() {
        Random random = new Random(1);
        for (int round = 0; round < 2000; round++) {
            BigInteger digits = new BigInteger(random.nextInt(200), random)
                    .shiftLeft(random.nextInt(40))
                    .multiply(BigInteger.TEN.pow(random.nextInt(70)));
            BigDecimal value = new BigDecimal(random.nextBoolean() ? digits : digits.negate(), random.nextInt(100));
            assertThat(Decimals.stripZeros(value)).isEqualTo(value.stripTrailingZeros());
        }
    }

    @Test
    void takesTheLongestNumeric() {
        assertThat(Decimals.stripZeros(new BigDecimal("3e131071").setScale(0))).isEqualTo(new BigDecimal("3e131071"));
    }
}
