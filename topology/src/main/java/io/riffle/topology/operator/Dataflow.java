package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Explain;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.StateBounds;
import io.riffle.core.plan.TimeExprs;
import io.riffle.serdes.Decoder;
import io.riffle.state.Arrangement;
import io.riffle.state.ChunkCache;
import io.riffle.state.Entries;
import io.riffle.state.Hold;
import io.riffle.state.Layout;
import io.riffle.state.RunSet;
import io.riffle.state.Sizes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A plan's operators in one bucket, wired together, with their arrangements. */
public final class Dataflow {

    public static final long NEVER = Long.MAX_VALUE;

    private static final int ARRANGEMENTS_PER_NODE = 16;

    /** A batch goes on in pieces of no more slices, since an expression may make each of its rows large. */
    private static final int SLICES_AT_ONCE = 8;

    /** Carries the rows of an exchange to a bucket. */
    @FunctionalInterface
    public interface Sender {
        void send(int bucket, int exchange, long epoch, Batch batch);
    }

    /**
     * An epoch as a step sees it.
     *
     * @param timeMillis what {@code now()} is, or 0 if that is not known
     * @param watermarks by table, in microseconds
     */
    public record Epoch(long number, long timeMillis, boolean isFirst, Map<String, Long> watermarks) {
        public Epoch(long number, long timeMillis, boolean isFirst) {
            this(number, timeMillis, isFirst, Map.of());
        }

        long valueOf(Expr frontier) {
            return TimeExprs.valueOf(frontier, timeMillis == 0 ? Long.MIN_VALUE : timeMillis * 1000, watermarks);
        }
    }

    /** Where a bucket keeps its state, and the functions that its program lends it. */
    public record Memory(Entries.Writable entries, ChunkCache cache, Sizes sizes, HostFunctions functions) {
        public Memory(Entries.Writable entries, ChunkCache cache, Sizes sizes) {
            this(entries, cache, sizes, HostFunctions.NONE);
        }
    }

    /** The size of one arrangement. */
    public record Usage(String name, String operator, long records, long bytes) {
        /** The number of its node in the plan, with which its name ends. */
        public int node() {
            return Integer.parseInt(name, name.lastIndexOf('[') + 1, name.length() - 1, 10);
        }

        public Usage plus(Usage other) {
            return new Usage(name, operator, records + other.records, bytes + other.bytes);
        }
    }

    /**
     * What a plan that stands has beside its state.
     *
     * @param errorsWritten the last epoch whose errors every dead-letter sink has written, which need not stay listed for those
     */
    public record Watch(Meter meter, LongSupplier errorsWritten) {}

    private record Edge(int node, int port) {}

    private final Plan plan;
    private final int bucket;
    private final Memory memory;
    private final Imports imports;
    private final List<Operator> operators = new ArrayList<>();
    private final List<List<Edge>> consumers = new ArrayList<>();
    private final Arrangements held;
    private final Meter meter;
    private final Arrangement rows;
    private final ViewErrors errors;
    private final List<Timer> timers;
    private final @Nullable StateBounds bounds;
    private final List<Expiries> expiries = new ArrayList<>();
    private @Nullable StoredTable table;
    private Epoch stepping = new Epoch(0, 0, false);

    /** For a plan that runs once. */
    public Dataflow(Plan plan, int bucket, Memory memory, Imports imports, Sender sender) {
        this(plan, bucket, memory, imports, sender, Optional.empty());
    }

    public Dataflow(Plan plan, int bucket, Memory memory, Imports imports, Sender sender, Optional<Watch> watch) {
        this.meter = watch.map(Watch::meter).orElseGet(() -> new Meter(plan));
        this.held = new Arrangements(meter);
        meter.reset();
        this.imports = imports;
        this.plan = plan;
        this.bucket = bucket;
        this.memory = memory;
        this.bounds = plan.followsTime() ? new StateBounds(plan) : null;
        int last = plan.nodes().size() - 1;
        Wiring view = new NodeWiring(last);
        rows = view.arrange(
                "rows",
                new Layout(new RowOrder(plan.view().order()), plan.view().filterWidth()),
                Wiring.Merging.WHEN_READ);
        errors = new ViewErrors(plan, view, watch.map(Watch::errorsWritten));
        boolean guarded = plan.mayRetractInVain();
        for (int id = 0; id <= last; id++) {
            Node node = plan.nodes().get(id);
            consumers.add(new ArrayList<>());
            for (int port = 0; port < node.inputs().size(); port++) {
                consumers.get(node.inputs().get(port)).add(new Edge(id, port));
            }
            Wiring wiring = new NodeWiring(id);
            int expiring = expiries.size();
            Operator operator = node instanceof Node.Exchange exchange
                    ? new Exchange(id, exchange, plan.buckets(), sender)
                    : operator(node, wiring);
            // What an operator has forgotten cannot be told from what it never had.
            operators.add(
                    guarded && !operator.inputs().isEmpty() && expiries.size() == expiring
                            ? new StrayRetractions(operator, wiring)
                            : operator);
        }
        timers = operators.stream()
                .filter(Timer.class::isInstance)
                .map(Timer.class::cast)
                .toList();
    }

    private Operator operator(Node node, Wiring wiring) {
        if (node instanceof Node.Source source
                && source.table().isUpserted()
                && !source.table().isResolvedAfterExchange()) {
            return new Upsert(source, wiring);
        } else if (node instanceof Node.Resolve resolve) {
            return Resolve.of(resolve.source(), wiring);
        } else if (node instanceof Node.Store store) {
            Optional<Inheritance> heir = operators.stream()
                    .filter(Inheritance.class::isInstance)
                    .map(Inheritance.class::cast)
                    .findFirst();
            StoredTable stored = new StoredTable(
                    store.source(),
                    wiring,
                    rows,
                    messages -> heir.map(found -> found.sift(messages)).orElse(messages));
            table = stored;
            return new Resolve(wiring, stored);
        } else if (node instanceof Node.Inherit inherit) {
            return new Inheritance(inherit, imports, wiring);
        } else if (node instanceof Node.Import imported) {
            return new Importer(
                    imported.probed() ? List.of() : List.of(ImportedHistory.ofRows(plan, imported, 0, imports)),
                    memory.sizes().sliceRows(),
                    (batch, epoch) -> wiring.emit(epoch, batch));
        } else if (node instanceof Node.Source || node instanceof Node.Lookup || node instanceof Node.Union) {
            return Stateless.pass(wiring);
        } else if (node instanceof Node.Constant constant) {
            return new ConstantRows(constant, wiring);
        } else if (node instanceof Node.Project project) {
            return Stateless.project(project, wiring, memory.functions());
        } else if (node instanceof Node.Filter filter) {
            return Stateless.filter(filter, wiring, memory.functions());
        } else if (node instanceof Node.Negate) {
            return Stateless.negate(wiring);
        } else if (node instanceof Node.Repeat) {
            return Stateless.repeat(wiring);
        } else if (node instanceof Node.Expand expand) {
            return new Expand(expand, wiring, memory.functions());
        } else if (node instanceof Node.Collect collect) {
            return new Collect(collect, wiring);
        } else if (node instanceof Node.Percentiles percentiles) {
            return new Percentiles(percentiles, wiring);
        } else if (node instanceof Node.Window window) {
            return new Window(window, wiring);
        } else if (node instanceof Node.Timer timer) {
            return new Timer(timer, wiring);
        } else if (node instanceof Node.Accumulate accumulate) {
            return Stateless.accumulate(accumulate, wiring);
        } else if (node instanceof Node.Reduce reduce) {
            return new Reduce(reduce, wiring);
        } else if (node instanceof Node.Join join) {
            return new Join(
                    join,
                    wiring,
                    join.inputs().stream().map(input -> probed(input, join)).toList());
        } else if (node instanceof Node.Enrich enrich) {
            return new Enrich(enrich, wiring, probed(enrich.right(), enrich), memory.functions());
        } else if (node instanceof Node.AsOf asOf) {
            return new AsOf(asOf, wiring);
        } else if (node instanceof Node.Sessions sessions) {
            return new Sessions(sessions, wiring);
        } else if (node instanceof Node.First first) {
            return new First(first, wiring);
        } else if (node instanceof Node.Final last) {
            return new Final(wiring, last.column(), last.frontier(), (batch, epoch) -> wiring.emit(epoch, batch));
        } else if (node instanceof Node.TopK topK) {
            boolean stateless = topK.form() == Node.TopK.Form.MONOTONIC && topK.stage() == Node.TopK.Stage.BUCKET;
            return stateless
                    ? (port, epoch, batch) -> wiring.emit(epoch, BatchTopK.top(topK, batch))
                    : new TopK(topK, wiring);
        }
        List<ImportedHistory> importedErrors = IntStream.range(0, plan.imports().size())
                .filter(plan::takesErrorsOf)
                .mapToObj(from -> ImportedHistory.ofErrors(plan, from, imports))
                .toList();
        return new ViewRows(
                rows,
                errors,
                new Importer(importedErrors, memory.sizes().sliceRows(), (batch, epoch) -> errors.add(epoch, batch)));
    }

    private Optional<History> probed(int input, Node.Binary join) {
        return plan.nodes().get(input) instanceof Node.Import imported && imported.probed()
                ? Optional.of(ImportedHistory.ofRows(plan, imported, join.keyWidth(), imports))
                : Optional.empty();
    }

    /** Feeds a source with decoded messages. */
    public void input(int source, long epoch, Decoder.Decoded decoded) {
        if (!decoded.errors().isEmpty()) {
            held.touch(plan.nodes().size() - 1);
            errors.addLasting(epoch, decoded.errors());
        }
        if (!decoded.rows().isEmpty()) {
            accept(source, 0, epoch, decoded.rows());
        }
    }

    private void accept(int node, int port, long epoch, Batch batch) {
        int outer = meter.turnTo(node);
        meter.takes(node, batch);
        operator(node).accept(port, epoch, batch);
        meter.turnTo(outer);
    }

    /** Hands on rows as the output of a node. For an exchange, these are the rows that have arrived here. */
    public void emit(int node, long epoch, Batch batch) {
        int most = SLICES_AT_ONCE * memory.sizes().sliceRows();
        if (batch.size() > most) {
            batch.split(most, Long.MAX_VALUE).forEach(piece -> emit(node, epoch, piece));
        } else if (!batch.isEmpty()) {
            meter.gives(node, batch);
            for (Edge edge : consumers.get(node)) {
                accept(edge.node(), edge.port(), epoch, batch);
            }
        }
    }

    /** See {@link Operator#step}. All the node's inputs must have finished the epoch. */
    public byte @Nullable [] step(int node, Epoch epoch, byte @Nullable [] cursor) {
        stepping = epoch;
        int outer = meter.turnTo(node);
        byte[] next = operator(node).step(epoch.number(), cursor);
        meter.turnTo(outer);
        return next;
    }

    /** Lets go of the state that can no longer matter after an epoch, which all operators have stepped. Merges remove it. */
    public void expire(Epoch epoch) {
        if (bounds != null) {
            expiries.forEach(each -> each.advance(epoch));
            operators.forEach(operator -> operator.expire(epoch));
        }
    }

    /** Whether time bounds any of its state. */
    public boolean forgets() {
        return !expiries.isEmpty();
    }

    /** The earliest time at which an epoch would change something even with no input, or {@link #NEVER}. */
    public long alarmMillis() {
        return timers.stream().mapToLong(Timer::dueAtMillis).min().orElse(NEVER);
    }

    private Operator operator(int node) {
        held.touch(node);
        return operators.get(node);
    }

    /** Starts the merges that are due, given the last epoch that all operators have stepped. */
    public void planMerges(long stepped, Hold readers, boolean passesOn, boolean atRest) {
        held.planMerges(stepped, readers, passesOn, atRest);
    }

    public boolean isMerging() {
        return held.isMerging() || (table != null && table.isForgetting());
    }

    /** See {@link StoredTable#forget}. The pass goes on with the merges. */
    public void forgetDeleted(Map<Integer, Long> before) {
        if (table != null) {
            table.forget(before);
        }
    }

    /** Makes it impossible to read the view at an epoch. */
    public void blur(long epoch) {
        rows.blur(epoch);
    }

    public boolean isBehindWithMerges() {
        return held.isBehind();
    }

    public boolean isUnsettled() {
        return held.isUnsettled();
    }

    /** Does a slice of merging in each arrangement that has some to do. */
    public void mergeSlice() {
        if (table != null && table.isForgetting()) {
            held.touch(plan.view().input());
            table.forgetSlice(stepping.number());
        }
        held.mergeSlice();
    }

    public void save() {
        held.save();
    }

    /** The id of the arrangement that holds the rows of a plan's view. */
    public static int rowsArrangement(Plan plan) {
        return (plan.nodes().size() - 1) * ARRANGEMENTS_PER_NODE;
    }

    /** Forgets the view's rows up to an epoch. */
    public void forgetRows(long epoch) {
        rows.discardUpTo(epoch);
    }

    /** Whether the view's rows at an epoch can still be told from later ones, also once the merges under way have ended. */
    public boolean isApart(long epoch) {
        return rows.keepsApart(epoch);
    }

    public RunSet rows() {
        return rows.runs();
    }

    public RunSet errors() {
        return errors.all().runs();
    }

    public Meter meter() {
        return meter;
    }

    public List<Usage> usage() {
        return held.usage();
    }

    private final class NodeWiring implements Wiring {
        private final int node;
        private int arrangements;

        NodeWiring(int node) {
            this.node = node;
        }

        @Override
        public int bucket() {
            return bucket;
        }

        @Override
        public Sizes sizes() {
            return memory.sizes();
        }

        @Override
        public Arrangement arrange(String role, Layout layout, Merging merging) {
            int id = node * ARRANGEMENTS_PER_NODE + arrangements++;
            Arrangement arrangement = new Arrangement(id, layout, memory.sizes(), memory.entries(), memory.cache());
            held.add(node, role + " [" + node + "]", Explain.name(plan.nodes().get(node)), arrangement, merging);
            Stream.ofNullable(bounds)
                    .flatMap(all -> all.of(node).stream())
                    .filter(bound ->
                            bound.role().equals(role) && !bound.expiries().isEmpty() && merging == Merging.WHEN_STEPPED)
                    .forEach(bound -> expiries.add(new Expiries(arrangement, layout, bound.expiries())));
            return arrangement;
        }

        @Override
        public void emit(long epoch, Batch batch) {
            Dataflow.this.emit(node, epoch, batch);
        }

        @Override
        public long timeMillis() {
            return stepping.timeMillis();
        }

        @Override
        public long valueOf(Expr frontier) {
            return stepping.valueOf(frontier);
        }

        @Override
        public boolean isFirstEpoch() {
            return stepping.isFirst();
        }

        @Override
        public byte @Nullable [] note() {
            return memory.entries().get(noteKey());
        }

        @Override
        public void keepNote(byte[] note) {
            memory.entries().put(noteKey(), note);
        }

        /** No other entry has a key of four bytes. */
        private byte[] noteKey() {
            return ByteBuffer.allocate(Integer.BYTES).putInt(node).array();
        }

        @Override
        public void emitErrors(long epoch, Batch batch) {
            errors.add(epoch, batch);
        }
    }
}
