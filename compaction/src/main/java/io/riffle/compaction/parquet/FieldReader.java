package io.riffle.compaction.parquet;

import io.riffle.compaction.sort.Bytes;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.parquet.InternalReader;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.parquet.ParquetValueReader;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** Reads one top-level field of a file as the {@link Cells} that it has in the table's current schema. */
interface FieldReader {
    void startRowGroup(PageReadStore pages);

    void read(Bytes row);

    static FieldReader of(NestedField field, ParquetInput input, Map<Integer, ?> constants) {
        MessageType file = input.schema();
        Schema alone = new Schema(field);
        if (field.type().isPrimitiveType()
                && !MetadataColumns.metadataFieldIds().contains(field.fieldId())) {
            for (Type wanted : ParquetSchemaUtil.convert(alone, "table").getFields()) {
                for (Type stored : file.getFields()) {
                    if (isSame(stored, wanted.asPrimitiveType())) {
                        ColumnDescriptor column = file.getColumnDescription(new String[] {stored.getName()});
                        if (CopyingReader.canRead(input.encodings(column), column)) {
                            return new CopyingReader(column, wanted.asPrimitiveType());
                        }
                    }
                }
            }
        }
        return new Converting(InternalReader.create(alone, file, constants), new RowEncoder(alone));
    }

    private static boolean isSame(Type stored, PrimitiveType wanted) {
        return wanted.getId().equals(stored.getId())
                && stored.isPrimitive()
                && !stored.isRepetition(Type.Repetition.REPEATED)
                && stored.asPrimitiveType().getPrimitiveTypeName() == wanted.getPrimitiveTypeName()
                && stored.asPrimitiveType().getTypeLength() == wanted.getTypeLength()
                && Objects.equals(stored.getLogicalTypeAnnotation(), wanted.getLogicalTypeAnnotation());
    }

    /** Goes through Iceberg's objects, which takes care of nesting, any encoding, widened types, defaults and row lineage. */
    final class Converting implements FieldReader {
        private final ParquetValueReader<StructLike> reader;
        private final RowEncoder encoder;
        private @Nullable StructLike reused;

        private Converting(ParquetValueReader<StructLike> reader, RowEncoder encoder) {
            this.reader = reader;
            this.encoder = encoder;
        }

        @Override
        public void startRowGroup(PageReadStore pages) {
            reader.setPageSource(pages);
        }

        @Override
        public void read(Bytes row) {
            reused = reader.read(reused);
            encoder.encode(reused, row);
        }
    }
}
