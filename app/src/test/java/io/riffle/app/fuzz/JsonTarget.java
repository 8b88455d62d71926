package io.riffle.app.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.ValuePath;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Messages in JSON, with a bar between them. Together they must give what Jackson makes of each alone. A leading tab means nothing in
 * JSON, but has Riffle's own parser leave the message to Jackson.
 */
final class JsonTarget implements Target {
    private static final List<Type> TYPES = Stream.concat(
                    Stream.of(Type.numeric(6, 2), Type.varchar(3), Type.of(Kind.BIGINT_ARRAY)),
                    Kind.elements().stream().map(Type::of))
            .toList();
    private static final ValuePath PATH = new ValuePath(
            List.of(new ValuePath.Step("other", 0), new ValuePath.Step(null, 1), new ValuePath.Step("a", 0)));
    private static final List<String> SEEDS = List.of(
            "{'w':1,'v':-12.50}|{'w':2,'v':7,'other':[1e5,{'a':null},'\\u00e9']}",
            "{'w':1,'v':'é€\\n\\\\'}|{'V' : true, 'w':null}",
            "{'w':1,'v':'2024-02-29T01:02:03.456Z'}|{'w':2,'v':'2024-02-29'}|{'v':'01:02:03'}",
            "{'other':[0,{'a':1,'a':'x'}],'w':3}|{'other':[0,{'a':2}],'other':[],'v':null}",
            "{'v':[1,null]}|[{'w':1},{'v':{'a':0.10}}]|{'v':'P1DT2H'}|{'v':'AQI='}",
            "{'schema':{'type':'struct','fields':[{'field':'v','type':'bytes','name':'org.apache.kafka.connect.data.Decimal',"
                    + "'parameters':{'scale':'2'}}]},'payload':{'w':1,'v':'B88='}}",
            "{'op':'u','before':{'w':1},'after':{'w':1,'v':2},'source':{'lsn':5}}|{'epoch':1,'diff':1,'row':{'w':1}}");

    @Override
    public List<byte[]> seeds() {
        return SEEDS.stream()
                .map(seed -> seed.replace('\'', '"').getBytes(UTF_8))
                .flatMap(seed -> IntStream.range(0, TYPES.size()).mapToObj(type -> Target.input(type, seed)))
                .toList();
    }

    @Override
    public boolean check(byte[] input) {
        List<Field> fields = List.of(
                new Field("w", Type.BIGINT),
                new Field("v", TYPES.get((input[0] & 0xFF) % TYPES.size())),
                new Field("p", Type.TEXT));
        List<String> texts = List.of(new String(input, 1, input.length - 1, ISO_8859_1).split("\\|", 4));
        List<byte[]> messages =
                texts.stream().map(text -> text.getBytes(ISO_8859_1)).toList();
        List<Integer> all = List.of(0, 1, 2);
        Decoding.of(Reading.Format.JSON, Table.Envelope.DEBEZIUM, fields, List.of())
                .decode(all, messages);

        Decoding table = Decoding.of(Reading.Format.JSON, Table.Envelope.APPEND, fields, List.of())
                .withPath("p", PATH);
        List<List<String>> rows = new ArrayList<>();
        List<String> errors = new ArrayList<>();
        for (String text : texts) {
            Decoding.Outcome alone =
                    table.decode(all, List.of((text.startsWith("{") ? "\t" + text : text).getBytes(ISO_8859_1)));
            rows.addAll(alone.rows());
            errors.addAll(alone.errors());
        }
        Decoding.Outcome together = table.decode(all, messages);
        assertThat(together.rows()).containsExactlyInAnyOrderElementsOf(rows);
        assertThat(together.errors()).containsExactlyInAnyOrderElementsOf(errors);
        return errors.isEmpty();
    }
}
