package io.riffle.core.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class AllowanceTest {
    private static int grown(int size) {
        return Allowance.during(100_000, () -> Allowance.grown(size, size + 1L));
    }

    @Test
    void anArrayDoublesUpToItsAllowanceAndNoFurther() {
        assertThat(grown(40_000)).isEqualTo(80_000);
        assertThat(grown(80_000)).isEqualTo(100_000);
        assertThatThrownBy(() -> grown(100_000)).isInstanceOf(Allowance.Exceeded.class);
    }
}
