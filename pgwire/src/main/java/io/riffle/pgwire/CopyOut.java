package io.riffle.pgwire;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.riffle.core.batch.Batch;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Writes the rows of a COPY TO, each as a message. */
final class CopyOut {

    private static final String CONTROLS = "\b\f\n\r\t\013";
    private static final String LETTERS = "bfnrtv";

    private final List<Field> columns;
    private final CopyFormat format;
    private final Replies replies;
    private boolean owesSignature;

    CopyOut(List<Field> columns, CopyFormat format, Replies replies) {
        this.columns = columns;
        this.format = format;
        this.replies = replies;
        this.owesSignature = format.form() == CopyFormat.Form.BINARY;
        format.announce('H', columns.size(), replies);
        if (format.header()) {
            line(column -> columns.get(column).name());
        }
    }

    /** What a letter after a backslash stands for. */
    static int unescaped(int letter) {
        return LETTERS.indexOf(letter) < 0 ? letter : CONTROLS.charAt(LETTERS.indexOf(letter));
    }

    void row(Batch rows, int row) {
        if (format.form() == CopyFormat.Form.BINARY) {
            ByteBuf out = binary().writeShort(columns.size());
            for (int column = 0; column < columns.size(); column++) {
                Type type = columns.get(column).type();
                BinaryForm.writeSized(out, Values.get(rows.column(column), type.kind(), row), type);
            }
            return;
        }
        line(column -> {
            Kind kind = columns.get(column).type().kind();
            Object value = Values.get(rows.column(column), kind, row);
            return value == null ? null : TextForm.output(value, kind);
        });
    }

    /** Clients expect the signature in one message with what follows it. */
    private ByteBuf binary() {
        ByteBuf out = replies.begin('d');
        if (owesSignature) {
            out.writeBytes(CopyFormat.SIGNATURE.getBytes(StandardCharsets.ISO_8859_1))
                    .writeLong(0);
            owesSignature = false;
        }
        return out;
    }

    private void line(IntFunction<@Nullable String> values) {
        StringBuilder line = new StringBuilder();
        for (int column = 0; column < columns.size(); column++) {
            String value = values.apply(column);
            line.append(column == 0 ? "" : format.delimiter());
            if (value == null) {
                line.append(format.nullText());
            } else if (format.form() == CopyFormat.Form.CSV) {
                quote(value, line);
            } else {
                escape(value, line);
            }
        }
        replies.begin('d').writeCharSequence(line.append('\n'), UTF_8);
    }

    private void quote(String value, StringBuilder line) {
        if (!value.equals(format.nullText())
                && !(value.equals("\\.") && columns.size() == 1)
                && value.chars()
                        .noneMatch(each ->
                                each == format.delimiter() || each == format.quote() || each == '\n' || each == '\r')) {
            line.append(value);
            return;
        }
        line.append(format.quote());
        value.chars()
                .forEach(each -> line.append(each == format.quote() || each == format.escape() ? format.escape() : "")
                        .append((char) each));
        line.append(format.quote());
    }

    private void escape(String value, StringBuilder line) {
        for (int at = 0; at < value.length(); at++) {
            char next = value.charAt(at);
            int control = CONTROLS.indexOf(next);
            if (control >= 0 || next == '\\' || next == format.delimiter()) {
                line.append('\\');
            }
            line.append(control < 0 ? next : LETTERS.charAt(control));
        }
    }

    void finish() {
        if (format.form() == CopyFormat.Form.BINARY) {
            binary().writeShort(-1);
        }
        replies.begin('c');
    }
}
