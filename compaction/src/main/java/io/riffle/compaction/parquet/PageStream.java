package io.riffle.compaction.parquet;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.zip.CRC32;
import org.apache.iceberg.io.IOUtil;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DataPageV2;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputDecompressor;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/**
 * The pages of one column chunk, fetched one at a time. Parquet's own reader loads a whole row group first, and other
 * writers make row groups larger than our heap.
 */
final class PageStream implements PageReader {
    private final InputAdapter.Range chunk;
    private final BytesInputDecompressor decompressor;
    private final long valueCount;
    private @Nullable PageHeader peeked;
    private long valuesRead;

    PageStream(InputAdapter.Range chunk, BytesInputDecompressor decompressor, long valueCount) {
        this.chunk = chunk;
        this.decompressor = decompressor;
        this.valueCount = valueCount;
    }

    @Override
    public long getTotalValueCount() {
        return valueCount;
    }

    @Override
    public @Nullable DictionaryPage readDictionaryPage() {
        try {
            PageHeader header = nextHeader();
            if (!header.isSetDictionary_page_header()) {
                peeked = header;
                return null;
            }
            DictionaryPageHeader dictionary = header.getDictionary_page_header();
            return new DictionaryPage(
                    decompress(body(header), 0, header.getUncompressed_page_size()),
                    dictionary.getNum_values(),
                    encoding(dictionary.getEncoding()));
        } catch (IOException failure) {
            throw new UncheckedIOException("bad dictionary page", failure);
        }
    }

    @Override
    public @Nullable DataPage readPage() {
        try {
            while (valuesRead < valueCount) {
                PageHeader header = nextHeader();
                byte[] body = body(header);
                if (header.isSetData_page_header() || header.isSetData_page_header_v2()) {
                    DataPage page = header.isSetData_page_header() ? pageV1(header, body) : pageV2(header, body);
                    valuesRead += page.getValueCount();
                    return page;
                }
            }
            return null;
        } catch (IOException failure) {
            throw new UncheckedIOException("bad data page", failure);
        }
    }

    private DataPage pageV1(PageHeader header, byte[] body) throws IOException {
        DataPageHeader page = header.getData_page_header();
        return new DataPageV1(
                decompress(body, 0, header.getUncompressed_page_size()),
                page.getNum_values(),
                header.getUncompressed_page_size(),
                null,
                encoding(page.getRepetition_level_encoding()),
                encoding(page.getDefinition_level_encoding()),
                encoding(page.getEncoding()));
    }

    private DataPage pageV2(PageHeader header, byte[] body) throws IOException {
        DataPageHeaderV2 page = header.getData_page_header_v2();
        int repetitionBytes = page.getRepetition_levels_byte_length();
        int levelBytes = repetitionBytes + page.getDefinition_levels_byte_length();
        if (repetitionBytes < 0 || levelBytes < repetitionBytes || levelBytes > body.length) {
            throw new IOException("its levels do not lie within it");
        }
        return DataPageV2.uncompressed(
                page.getNum_rows(),
                page.getNum_nulls(),
                page.getNum_values(),
                BytesInput.from(body, 0, repetitionBytes),
                BytesInput.from(body, repetitionBytes, levelBytes - repetitionBytes),
                encoding(page.getEncoding()),
                page.isIs_compressed() && levelBytes < body.length
                        ? decompress(body, levelBytes, header.getUncompressed_page_size() - levelBytes)
                        : BytesInput.from(body, levelBytes, body.length - levelBytes),
                null);
    }

    private PageHeader nextHeader() throws IOException {
        PageHeader header = peeked == null ? Util.readPageHeader(chunk) : peeked;
        peeked = null;
        return header;
    }

    private byte[] body(PageHeader header) throws IOException {
        if (header.getCompressed_page_size() > chunk.remaining()) {
            throw new IOException("it is longer than its column");
        }
        byte[] body = new byte[header.getCompressed_page_size()];
        IOUtil.readFully(chunk, body, 0, body.length);
        if (header.isSetCrc()) {
            CRC32 checksum = new CRC32();
            checksum.update(body);
            if ((int) checksum.getValue() != header.getCrc()) {
                throw new IOException("its checksum does not match");
            }
        }
        return body;
    }

    /** The decompressor is shared and lazy, so its result is copied before the next column uses it. */
    private BytesInput decompress(byte[] body, int from, int rawBytes) throws IOException {
        return BytesInput.from(decompressor
                .decompress(BytesInput.from(body, from, body.length - from), rawBytes)
                .toByteArray());
    }

    private static Encoding encoding(org.apache.parquet.format.Encoding encoding) {
        return Encoding.valueOf(encoding.name());
    }
}
