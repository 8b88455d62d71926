package io.riffle.sql.parse;

import io.riffle.core.plan.Table;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;
import org.jspecify.annotations.Nullable;

/** Writes what ALTER TABLE says into a CREATE TABLE, so that a table is always defined by one statement. */
public final class TableEdits {
    /** The options whose items name columns. */
    private static final List<String> COLUMN_LISTS = List.of("key", "timestamp_unit");

    private final Wording wording;
    private final Statement.CreateTable create;

    /** Takes a statement that lists its columns. */
    public TableEdits(String text) {
        this.wording = new Wording(text);
        this.create = (Statement.CreateTable) wording.statement();
    }

    /** A table's one statement. The first release stored each ALTER TABLE after the CREATE TABLE. */
    public static String folded(String sql, Table table) {
        return new Script(sql).parse().size() == 1 ? sql : listingColumns(sql, table);
    }

    /** The same, with the columns and the key written out that a registry gave. */
    public static String listingColumns(String sql, Table table) {
        List<Script.Part> parts = new Script(sql).parse();
        Statement.CreateTable create = (Statement.CreateTable) parts.get(0).statement();
        Set<String> written = Stream.concat(
                        create.columns().stream(),
                        parts.stream()
                                .flatMap(part -> part.statement() instanceof Statement.AddColumn add
                                        ? Stream.of(add.column())
                                        : Stream.empty()))
                .map(column -> column.name().getSimple())
                .collect(Collectors.toSet());
        String text = TableText.complete(
                parts.get(0).text(),
                table.fields().stream()
                        .filter(field -> !written.contains(field.name()))
                        .toList(),
                create.primaryKeys().isEmpty()
                        ? table.key().stream()
                                .map(column -> table.fields().get(column).name())
                                .toList()
                        : List.of(),
                Map.of());
        for (Script.Part part : parts.subList(1, parts.size())) {
            text = new TableEdits(text).after((Statement.AlterTable) part.statement());
        }
        return text;
    }

    /** The column that it names must be there, or for ADD COLUMN not be. */
    public String after(Statement.AlterTable alter) {
        if (alter instanceof Statement.SetTableOptions set) {
            String text = wording.toString();
            for (Statement.Option option : set.options()) {
                text = new TableEdits(text).withOption(option.name().getSimple(), Syntax.text(option.value()));
            }
            return text;
        }
        if (alter instanceof Statement.ResetTableOptions reset) {
            String text = wording.toString();
            for (SqlNode option : reset.options()) {
                text = new TableEdits(text).withOption(((SqlIdentifier) option).getSimple(), null);
            }
            return text;
        }
        if (alter instanceof Statement.AddColumn add) {
            return wording.addAfter(
                            spanOf(create.columns().get(create.columns().size() - 1)),
                            new Column(add.column()).toString())
                    .toString();
        }
        String name = ((Statement.AlterColumn) alter).column().getSimple();
        Statement.ColumnDefinition before = definitionOf(name);
        if (alter instanceof Statement.DropColumn) {
            return new TableEdits(wording.remove(spanOf(before)).toString())
                    .withColumnInOption("timestamp_unit", name, null);
        }
        Column column = new Column(before);
        if (alter instanceof Statement.SetColumnType set) {
            column.type = set.typeText();
        } else if (alter instanceof Statement.SetColumnRequired set) {
            column.required = set.required();
        } else {
            column.fallback = ((Statement.SetColumnDefault) alter).fallback();
        }
        return wording.replace(spanOf(before), column.toString()).toString();
    }

    /** Takes what messages call the column, unless that is its new name or they are not searched for it. */
    public String withColumnName(String name, String newName, @Nullable String field) {
        Statement.ColumnDefinition before = definitionOf(name);
        Column column = new Column(before);
        column.name = newName;
        column.field = field;
        wording.replace(spanOf(before), column.toString());
        Stream.concat(
                        create.primaryKeys().stream().flatMap(List::stream),
                        create.watermarks().stream()
                                .flatMap(mark -> Stream.concat(Stream.of(mark.column()), Syntax.walk(mark.value()))))
                .filter(node -> node != before.name()
                        && node instanceof SqlIdentifier named
                        && named.names.equals(List.of(name)))
                .forEach(node -> wording.replace(wording.spanOf(node), Wording.identifier(newName)));
        String text = wording.toString();
        for (String option : COLUMN_LISTS) {
            text = new TableEdits(text).withColumnInOption(option, name, newName);
        }
        return text;
    }

    private String withOption(String name, @Nullable String value) {
        return wording.withOption(create.options(), name, value);
    }

    /** With no new name, the column's item goes. */
    private String withColumnInOption(String option, String name, @Nullable String newName) {
        List<String> items = create.options().stream()
                .filter(each -> each.name().getSimple().equals(option))
                .flatMap(each -> Stream.of(Syntax.text(each.value()).split(",")))
                .map(String::strip)
                .toList();
        List<String> changed = new ArrayList<>();
        for (String item : items) {
            int end = option.equals("key") ? item.length() : Math.max(0, item.lastIndexOf(' '));
            if (!new Wording.Word(0, end, item.substring(0, end).strip()).name().equals(name)) {
                changed.add(item);
            } else if (newName != null) {
                changed.add(Wording.identifier(newName) + item.substring(end));
            }
        }
        return changed.equals(items)
                ? wording.toString()
                : withOption(option, changed.isEmpty() ? null : String.join(", ", changed));
    }

    private Statement.ColumnDefinition definitionOf(String name) {
        return create.columns().stream()
                .filter(column -> column.name().getSimple().equals(name))
                .findFirst()
                .orElseThrow();
    }

    private Wording.Span spanOf(Statement.ColumnDefinition column) {
        int first = wording.spanOf(column.name()).first();
        return wording.itemsAfter(wording.spanOf(create.name()).last() + 1).stream()
                .filter(item -> item.first() <= first && first <= item.last())
                .findFirst()
                .orElseThrow();
    }

    /** A column that is about to be written again. */
    private final class Column {
        private final Statement.ColumnDefinition written;
        String name;
        String type;
        boolean required;

        @Nullable
        String field;

        Statement.@Nullable Default fallback;

        Column(Statement.ColumnDefinition written) {
            this.written = written;
            this.name = written.name().getSimple();
            this.type = written.typeText();
            this.required = written.required();
            this.field = written.field() == null ? null : Syntax.text(written.field());
            this.fallback = written.fallback();
        }

        @Override
        public String toString() {
            boolean isKey = create.primaryKeys().stream().anyMatch(key -> key.get(0) == written.name());
            return Wording.identifier(name) + " " + type
                    + (isKey ? " PRIMARY KEY" : "")
                    + (required ? " NOT NULL" : "")
                    + (written.metadata() == null
                            ? ""
                            : " METADATA FROM " + Wording.string(Syntax.text(written.metadata())))
                    + (written.path() == null ? "" : " PATH " + Wording.string(Syntax.text(written.path())))
                    + (field == null ? "" : " FIELD " + Wording.string(field))
                    + (fallback == null ? "" : " DEFAULT " + fallback.text());
        }
    }
}
