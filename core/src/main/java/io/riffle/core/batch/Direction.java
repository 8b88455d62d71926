package io.riffle.core.batch;

/** The order of one column. */
public enum Direction {
    ASC_NULLS_LAST,
    ASC_NULLS_FIRST,
    DESC_NULLS_LAST,
    DESC_NULLS_FIRST;

    public static Direction of(boolean descending, boolean nullsFirst) {
        return descending
                ? (nullsFirst ? DESC_NULLS_FIRST : DESC_NULLS_LAST)
                : (nullsFirst ? ASC_NULLS_FIRST : ASC_NULLS_LAST);
    }

    public boolean descending() {
        return this == DESC_NULLS_LAST || this == DESC_NULLS_FIRST;
    }

    public boolean nullsFirst() {
        return this == ASC_NULLS_FIRST || this == DESC_NULLS_FIRST;
    }

    public Direction reversed() {
        return switch (this) {
            case ASC_NULLS_LAST -> DESC_NULLS_FIRST;
            case ASC_NULLS_FIRST -> DESC_NULLS_LAST;
            case DESC_NULLS_LAST -> ASC_NULLS_FIRST;
            case DESC_NULLS_FIRST -> ASC_NULLS_LAST;
        };
    }

    public int compare(Column left, int leftRow, Column right, int rightRow) {
        boolean leftIsNull = left.isNull(leftRow);
        boolean rightIsNull = right.isNull(rightRow);
        if (leftIsNull || rightIsNull) {
            return leftIsNull == rightIsNull ? 0 : leftIsNull == nullsFirst() ? -1 : 1;
        }
        int order = left.compare(leftRow, right, rightRow);
        return descending() ? -order : order;
    }
}
