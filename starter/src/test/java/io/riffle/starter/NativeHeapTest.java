package io.riffle.starter;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class NativeHeapTest {
    /** A wrong name would only be logged, and RSS would then grow unseen. */
    @Test
    @EnabledOnOs(OS.LINUX)
    void theJvmKnowsTheCommand() {
        assertThat(NativeHeap.trim()).isTrue();
    }
}
