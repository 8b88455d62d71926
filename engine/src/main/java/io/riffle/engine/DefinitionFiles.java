package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.SessionZone;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.catalog.Entry;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Relation;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** All definitions as one text: writes it, and makes the catalog match one. */
public final class DefinitionFiles {
    private static final String ROOT = "file/";

    /** What becomes of one thing. */
    public enum Action {
        KEEP,
        CREATE,
        /** It changes with no new state. */
        ALTER,
        REBUILD,
        DROP,
        /** The file does not have it, and it stays. */
        LEAVE
    }

    /** @param why empty if there is nothing to say */
    public record Step(Action action, String kind, String name, String why) {
        public boolean changes() {
            return action != Action.KEEP && action != Action.LEAVE;
        }
    }

    /** @param prunes whether what the file does not have is dropped */
    public record Request(String sql, boolean prunes, boolean isDryRun) {}

    private final Definitions definitions;
    private final Catalog catalog;
    private final Replacements replacements;

    DefinitionFiles(Definitions definitions) {
        this.definitions = definitions;
        this.catalog = definitions.catalog();
        this.replacements = definitions.replacements();
    }

    static boolean isRootOfFile(String root) {
        return root.startsWith(ROOT);
    }

    static String kindOf(Relation relation) {
        return (relation.isMaterializedView() ? "materialized " : "")
                + relation.kind().name().toLowerCase(Locale.ROOT);
    }

    /** The statements that make all that stands, in an order in which they run. Rows are no part of it. */
    public String dump() {
        return onOneCatalog(() -> {
            refuseIfIncomplete();
            return Dump.of(replacements.schema());
        });
    }

    /** Runs work that changes nothing, and again if the catalog has changed meanwhile. It holds up no other statement. */
    private <T> T onOneCatalog(Supplier<T> work) {
        catalog.refresh();
        while (true) {
            Contents contents = catalog.contents();
            try {
                T result = SessionZone.during(ZoneOffset.UTC, work);
                if (contents == catalog.contents()) {
                    return result;
                }
            } catch (RuntimeException e) {
                if (contents == catalog.contents()) {
                    throw e;
                }
            }
        }
    }

    private void refuseIfIncomplete() {
        if (catalog.contents().hasUnreadable()) {
            throw SqlState.DATA_CORRUPTED.error("the catalog has a definition that cannot be read; the log names it");
        }
    }

    /**
     * Begins to make the catalog match a file, in the place of any other file that has yet to take over. It returns at once, and all
     * changes take effect together when nothing is {@link #building} any more.
     */
    public List<Step> apply(Request request) {
        List<SqlStatement> statements = SqlStatement.parse(request.sql());
        Supplier<FilePlan> planning = () -> {
            refuseIfIncomplete();
            return new FilePlan(replacements, statements, request.prunes());
        };
        if (request.isDryRun()) {
            return onOneCatalog(() -> planning.get().steps());
        }
        TableChanges.awaitStarted(replacements, statements);
        String root = ROOT
                + UUID.nameUUIDFromBytes((request.prunes()
                                + statements.stream()
                                        .map(SqlStatement::text)
                                        .toList()
                                        .toString())
                        .getBytes(UTF_8));
        return SessionZone.during(
                ZoneOffset.UTC,
                () -> catalog.exclusively(() -> {
                    FilePlan plan = planning.get();
                    List<Step> steps = plan.steps();
                    if (replacements.group(root).isEmpty()
                            || replacements.failureOf(root).isPresent()) {
                        plan.deployment().before(() -> plan.pools().forEach(definitions.pools()::set));
                        replacements.start(plan.deployment(), root, roots(), false);
                    }
                    return steps;
                }));
    }

    private Set<String> roots() {
        return catalog.entries(Entry.Role.BUILDING).stream()
                .map(entry -> entry.life().root())
                .filter(DefinitionFiles::isRootOfFile)
                .collect(Collectors.toSet());
    }

    /** What is catching up for the file that has yet to take over. Empty if there is no such file. */
    public List<Running> building() {
        catalog.refresh();
        return roots().stream()
                .flatMap(root -> replacements.group(root).stream())
                .flatMap(entry -> replacements.plans().find(entry.id()).stream())
                .toList();
    }

    /** Drops all that is being built for a file. What stands stays. */
    public void cancel() {
        catalog.change(() -> catalog.put(roots().stream()
                .flatMap(root -> replacements.cancelled(root).stream())
                .toList()));
    }
}
