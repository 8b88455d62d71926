package io.riffle.core.expr;

import io.riffle.core.error.SqlState;
import java.util.Set;

/** The names of the calls that take values of any type, or that do not evaluate all their arguments. */
public final class Forms {
    public static final String AND = "and";
    public static final String OR = "or";
    public static final String NOT = "not";
    /** Conditions and results in turn, and last the result for when none holds. */
    public static final String CASE = "case";

    public static final String COALESCE = "coalesce";
    public static final String GREATEST = "greatest";
    public static final String LEAST = "least";
    public static final String IS_NULL = "is null";
    public static final String IS_TRUE = "is true";
    public static final String EQUALS = "=";
    /** Equality under which null is a value like any other. */
    public static final String SAME = "is not distinct from";
    /** As {@link #SAME}, but it tells apart equal values that are stored differently. */
    public static final String IDENTICAL = "is identical to";
    /** Whether the first argument equals any of the others, which are literals. */
    public static final String IN = "in";
    /** Whether any element of an array compares with a value as the third argument, a literal comparison or pattern operator, says. */
    public static final String ANY = "any";
    /** An array of its arguments. */
    public static final String ARRAY = "array";
    /** The time of a view's epoch. It is never evaluated: the planner makes a timer of a condition that has it. */
    public static final String NOW = "now";
    /** An explicit cast to the call's type, which cuts text that is too long. */
    public static final String CAST = "cast";
    /** As {@link #CAST}, but null where that fails. */
    public static final String TRY_CAST = "try_cast";

    /** The value of an aggregate over the parts of a frame: see {@code SplitSums}. */
    public static final String SUM_OF_PARTS = "sum of parts";

    /** The cast that storing into a column applies, which refuses text that is too long. */
    public static final String ASSIGN = "assign";
    /** One form for all values that SQL calls equal. */
    public static final String CANONICAL = "canonical";
    /** Fails for every row, with the {@link SqlState} and message that its two literals give. */
    public static final String FAIL = "fail";

    public static final Set<String> COMPARISONS = Set.of(EQUALS, "<>", "<", "<=", ">", ">=");

    private Forms() {}
}
