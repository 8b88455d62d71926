package io.riffle.compaction.parquet;

import static java.util.Objects.requireNonNull;

import io.riffle.compaction.sort.Bytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import java.util.Set;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DataPageV2;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/**
 * The usual case: a flat column, plain or with a dictionary, that the file stores just as the output will. Its values go
 * from page to row as bytes, in little more than half the time that Parquet's column reader takes.
 */
final class CopyingReader implements FieldReader {
    private static final Set<String> ENCODINGS = Set.of("PLAIN", "PLAIN_DICTIONARY", "RLE_DICTIONARY", "RLE");
    private static final int VARIABLE = -1;
    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    private final ColumnDescriptor column;
    private final boolean isBoolean;
    private final boolean isNumber;
    private final int width;
    private final int level;

    private @Nullable PageReader pages;
    private ByteBuffer dictionary = EMPTY;
    /** Where each of the dictionary's values starts, if they differ in length. */
    private int[] dictionaryOffsets = {};

    private int dictionarySize;
    private int leftInPage;
    private @Nullable PackedInts levels;
    /** Dictionary indexes, or booleans in runs; null for a plain page. */
    private @Nullable PackedInts packed;

    private ByteBuffer plain = EMPTY;
    /** In bits for booleans, and otherwise in bytes. */
    private int plainAt;

    CopyingReader(ColumnDescriptor column, PrimitiveType output) {
        this.column = column;
        PrimitiveTypeName type = output.getPrimitiveTypeName();
        isBoolean = type == PrimitiveTypeName.BOOLEAN;
        width = switch (type) {
            case BOOLEAN -> 1;
            case INT32, FLOAT -> Integer.BYTES;
            case INT64, DOUBLE -> Long.BYTES;
            case BINARY -> VARIABLE;
            default -> output.getTypeLength();
        };
        isNumber = type != PrimitiveTypeName.BINARY && type != PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
        level = output.isRepetition(PrimitiveType.Repetition.OPTIONAL) ? 1 : 0;
    }

    /** Writers list BIT_PACKED for the levels that a flat column does not have, and long ago used it for the others. */
    static boolean canRead(Set<Encoding> encodings, ColumnDescriptor column) {
        boolean levelsAreRuns = column.getMaxDefinitionLevel() == 0 || encodings.contains(Encoding.RLE);
        return levelsAreRuns
                && encodings.stream()
                        .map(Encoding::name)
                        .allMatch(name -> ENCODINGS.contains(name) || name.equals("BIT_PACKED"));
    }

    @Override
    public void startRowGroup(PageReadStore store) {
        pages = store.getPageReader(column);
        leftInPage = 0;
        DictionaryPage page = pages.readDictionaryPage();
        dictionary = page == null ? EMPTY : buffer(page.getBytes());
        dictionarySize = page == null ? 0 : page.getDictionarySize();
        if (dictionarySize > dictionary.limit() / (width == VARIABLE ? Integer.BYTES : width)) {
            throw new IllegalStateException("a dictionary has more values than its page can hold");
        }
        dictionaryOffsets = new int[width == VARIABLE ? dictionarySize : 0];
        for (int index = 1; index < dictionaryOffsets.length; index++) {
            int previous = dictionaryOffsets[index - 1];
            dictionaryOffsets[index] = previous + Integer.BYTES + dictionary.getInt(previous);
        }
    }

    @Override
    public void read(Bytes row) {
        while (leftInPage == 0) {
            nextPage();
        }
        leftInPage--;
        if (levels != null && levels.next() == 0) {
            if (level == 0) {
                throw new IllegalStateException("the required column " + column.getPath()[0] + " holds a null");
            }
            Cells.writeLength(1, row);
            row.write(0);
        } else if (isBoolean) {
            Cells.writeLength(2, row);
            row.write(level);
            row.write(packed != null ? packed.next() : plain.get(plainAt >>> 3) >> (plainAt++ & 7) & 1);
        } else if (packed != null) {
            int index = Objects.checkIndex(packed.next(), dictionarySize);
            copy(dictionary, width == VARIABLE ? dictionaryOffsets[index] : index * width, row);
        } else {
            plainAt = copy(plain, plainAt, row);
        }
    }

    /** Says where the value ends. */
    private int copy(ByteBuffer values, int at, Bytes row) {
        if (isNumber) {
            int cell = row.extend(2 + width);
            byte[] bytes = row.array();
            bytes[cell] = (byte) (1 + width);
            bytes[cell + 1] = (byte) level;
            if (width == Long.BYTES) {
                Bytes.putLong(bytes, cell + 2, values.getLong(at));
            } else {
                Bytes.putInt(bytes, cell + 2, values.getInt(at));
            }
            return at + width;
        }
        int start = width == VARIABLE ? at + Integer.BYTES : at;
        int length = width == VARIABLE ? values.getInt(at) : width;
        if (length < 0 || length > values.limit() - start) {
            throw new IllegalStateException("a value is longer than its page");
        }
        Cells.writeLength(1 + length, row);
        row.write(level);
        row.write(values.array(), values.arrayOffset() + start, length);
        return start + length;
    }

    private void nextPage() {
        DataPage page = requireNonNull(requireNonNull(pages).readPage(), "a column has fewer values than rows");
        boolean hasLevels = column.getMaxDefinitionLevel() > 0;
        Encoding encoding;
        if (page instanceof DataPageV2 second) {
            levels = hasLevels ? new PackedInts(buffer(second.getDefinitionLevels()), 1) : null;
            plain = buffer(second.getData());
            encoding = second.getDataEncoding();
        } else {
            DataPageV1 first = (DataPageV1) page;
            if (hasLevels && first.getDlEncoding() != Encoding.RLE) {
                throw new IllegalStateException("a page has its levels in the encoding " + first.getDlEncoding());
            }
            ByteBuffer bytes = buffer(first.getBytes());
            levels = hasLevels ? bitsAfterLength(bytes) : null;
            plain = hasLevels ? from(bytes, Integer.BYTES + bytes.getInt(0)) : bytes;
            encoding = first.getValueEncoding();
        }
        if (encoding == Encoding.PLAIN || plain.limit() == 0) {
            packed = null;
        } else if (encoding.usesDictionary() && !isBoolean) {
            packed = new PackedInts(from(plain, 1), plain.get(0));
        } else if (encoding == Encoding.RLE && isBoolean) {
            packed = bitsAfterLength(plain);
        } else {
            throw new IllegalStateException("a page has the encoding " + encoding + ", which the footer does not list");
        }
        plainAt = 0;
        leftInPage = page.getValueCount();
        if (leftInPage < 0) {
            throw new IllegalStateException("a page has " + leftInPage + " values");
        }
    }

    private static PackedInts bitsAfterLength(ByteBuffer bytes) {
        return new PackedInts(from(bytes, Integer.BYTES).limit(bytes.getInt(0)), 1);
    }

    private static ByteBuffer buffer(BytesInput bytes) {
        try {
            return from(bytes.toByteBuffer(), 0);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }

    private static ByteBuffer from(ByteBuffer bytes, int offset) {
        return bytes.slice(bytes.position() + offset, bytes.remaining() - offset)
                .order(ByteOrder.LITTLE_ENDIAN);
    }
}
