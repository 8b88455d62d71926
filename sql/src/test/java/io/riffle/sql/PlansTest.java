package io.riffle.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class PlansTest {
    private static final String SALES =
            "SELECT c.name, sum(o.amount * p.price) FROM %s WHERE o.customer = c.id AND o.product = p.id"
                    + " AND c.region = r.id AND r.name = 'north' GROUP BY 1";

    private final TestSchema schema = new TestSchema()
            .table(1_000_000, "orders (id int PRIMARY KEY, customer int, product int, amount numeric)")
            .table(50_000, "customers (id int PRIMARY KEY, name text, region int)")
            .table(2_000, "products (id int PRIMARY KEY, price numeric)")
            .table(20, "regions (id int PRIMARY KEY, name text)")
            .function("gross(net numeric, rate numeric DEFAULT 0.19) RETURNS numeric RETURN net * (1 + rate)");

    static Stream<String> fromLists() {
        return IntStream.range(0, 12).mapToObj(seed -> {
            List<String> tables = new ArrayList<>(List.of("orders o", "customers c", "products p", "regions r"));
            Collections.shuffle(tables, new Random(seed));
            return String.join(", ", tables);
        });
    }

    @ParameterizedTest
    @MethodSource("fromLists")
    void joinsStartWhereFewRowsAreLeftHoweverTheyAreWritten(String from) {
        List<String> plan = schema.plan(SALES.formatted(from));
        List<String> joins =
                plan.stream().filter(line -> line.startsWith("Join")).toList();

        assertThat(joins).hasSize(3).noneMatch(join -> join.contains("key=()"));
        assertThat(tablesUnder(plan, plan.lastIndexOf(joins.get(2)))).containsExactlyInAnyOrder("customers", "regions");
    }

    /** The first two that are read after a line. */
    private static List<String> tablesUnder(List<String> plan, int line) {
        return plan.stream()
                .skip(line)
                .filter(each -> each.matches("(Import|Probe) .*"))
                .map(each -> each.split(" ")[1])
                .limit(2)
                .toList();
    }

    @Test
    void aPlanShowsNamesAndNoPlaces() {
        List<String> plan = schema.plan(SALES.formatted("orders o, customers c, products p, regions r"));

        assertThat(plan)
                .noneMatch(line -> line.contains("#"))
                .contains("Filter (regions.name = 'north')")
                .anyMatch(line -> line.contains("sum((amount * price))"));
    }

    @Test
    void aFunctionCostsWhatItsBodyWould() {
        assertThat(schema.plan("SELECT gross(amount) AS a FROM orders WHERE gross(rate => 0.5, net => amount) > 9"))
                .isEqualTo(schema.plan("SELECT amount * (1 + 0.19) AS a FROM orders WHERE amount * (1 + 0.5) > 9"));
    }

    @Test
    void percentilesOfOneColumnShareItsValues() {
        assertThat(schema.plan("""
                SELECT customer, percentile_cont(0.5) WITHIN GROUP (ORDER BY amount), percentile_cont(0.9) WITHIN GROUP (ORDER BY amount)
                FROM orders GROUP BY 1"""))
                .filteredOn(line -> line.startsWith("Percentiles"))
                .hasSize(1);
    }

    @Test
    void aCallOnALiteralNullIsNotMade() {
        assertThat(schema.plan("SELECT 1 / amount + NULL AS a, NULL + id + amount + 1 / amount AS b FROM orders"))
                .noneMatch(line -> line.contains("/"));
    }
}
