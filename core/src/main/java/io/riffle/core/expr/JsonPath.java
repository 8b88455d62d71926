package io.riffle.core.expr;

import io.riffle.core.type.Jsonb;
import java.util.List;

/**
 * A parsed path of SQL/JSON. A lax one takes an array for its elements or a value for an array as it needs them, and
 * gives nothing where a strict one fails for want of a key or an element.
 */
record JsonPath(boolean isLax, Node root) {
    /** Something that gives items. */
    sealed interface Node {}

    /** Something that is true, false or unknown. As an item, unknown is null. */
    sealed interface Condition extends Node {}

    /** What comes after an item, and gives items of it. */
    sealed interface Accessor {}

    record Constant(Jsonb value) implements Node {}

    record Variable(String name) implements Node {}

    /** {@code $}, {@code @} and {@code last}. */
    enum Context implements Node {
        ROOT,
        CURRENT,
        LAST
    }

    record Access(Node of, Accessor accessor) implements Node {}

    record Arithmetic(char operator, Node left, Node right) implements Node {}

    record Signed(boolean isNegative, Node of) implements Node {}

    record Comparison(String operator, Node left, Node right) implements Condition {}

    record StartsWith(Node whole, Node start) implements Condition {}

    record Matches(Node text, Regex pattern) implements Condition {}

    record Exists(Node of) implements Condition {}

    /** An AND, which false decides, or an OR, which true does. */
    record Junction(boolean decisive, Condition left, Condition right) implements Condition {}

    record Not(Condition of) implements Condition {}

    record IsUnknown(Condition of) implements Condition {}

    record Key(String name) implements Accessor {}

    /** {@code .*} and {@code [*]}. */
    enum Every implements Accessor {
        VALUE,
        ELEMENT
    }

    record Range(Node first, Node last) {}

    record Elements(List<Range> ranges) implements Accessor {}

    /** {@code .**}, between two depths. If both are {@link #DEEPEST}, it gives the scalars at any. */
    record Descendants(int least, int most) implements Accessor {
        static final int DEEPEST = Integer.MAX_VALUE;
    }

    record Filter(Condition condition) implements Accessor {}

    enum Method implements Accessor {
        TYPE,
        SIZE,
        DOUBLE,
        ABS,
        FLOOR,
        CEILING
    }
}
