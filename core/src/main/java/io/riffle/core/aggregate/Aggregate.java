package io.riffle.core.aggregate;

import io.riffle.core.type.Type;

/** An aggregate that can be kept as sums, over a column of the input. {@code count(*)} has no column. */
public record Aggregate(Function function, int column, Type argument) {
    public static final Aggregate COUNT_ROWS = new Aggregate(Function.COUNT_ROWS, -1, Type.BIGINT);

    /** The accumulable functions. All but the first pass over nulls. */
    public enum Function {
        COUNT_ROWS,
        COUNT,
        SUM,
        AVG,
        BOOL_AND,
        BOOL_OR,
        VAR_POP,
        VAR_SAMP,
        STDDEV_POP,
        STDDEV_SAMP,
        BIT_AND,
        BIT_OR,
        BIT_XOR,
        COVAR_POP,
        COVAR_SAMP,
        CORR,
        REGR_SLOPE,
        REGR_INTERCEPT,
        REGR_R2,
        REGR_SXX,
        REGR_SYY,
        REGR_SXY;

        public boolean isBitwise() {
            return this == BIT_AND || this == BIT_OR || this == BIT_XOR;
        }

        /** Whether it relates two variables. Its argument is then an array of two doubles, y and x, neither of them null. */
        public boolean takesPairs() {
            return this == CORR || name().startsWith("COVAR_") || name().startsWith("REGR_");
        }

        /** Whether it measures spread, for which the argument is a numeric or a double. */
        public boolean needsSquares() {
            return this == VAR_POP || this == VAR_SAMP || this == STDDEV_POP || this == STDDEV_SAMP;
        }
    }

    public Type resultType() {
        return switch (function) {
            case COUNT_ROWS, COUNT -> Type.BIGINT;
            case BOOL_AND, BOOL_OR -> Type.BOOLEAN;
            case VAR_POP, VAR_SAMP, STDDEV_POP, STDDEV_SAMP -> Type.of(argument.kind());
            case BIT_AND, BIT_OR, BIT_XOR -> argument;
            case COVAR_POP, COVAR_SAMP, CORR, REGR_SLOPE, REGR_INTERCEPT, REGR_R2, REGR_SXX, REGR_SYY, REGR_SXY ->
                Type.DOUBLE;
            case SUM ->
                switch (argument.kind()) {
                    case SMALLINT, INTEGER -> Type.BIGINT;
                    case BIGINT -> Type.numeric(Type.ANY, 0);
                    case NUMERIC -> Type.numeric(Type.ANY, argument.scale());
                    default -> argument;
                };
            case AVG ->
                argument.kind().isFloat() ? Type.DOUBLE : argument.kind().isNumber() ? Type.NUMERIC : argument;
        };
    }
}
