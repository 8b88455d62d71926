package io.riffle.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.UUID;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;

/** Planning reads only metadata, so these tables list files of real sizes that do not exist. */
class PlannerTest extends NumbersTest {
    @Test
    void anEmptyTableHasNothingToDo() {
        assertThat(plan(Scope.EVERYTHING)).isEmpty();
    }

    @Test
    void smallFilesArePackedFor512MibWhateverTheMemory() {
        add(100, 100, 100, 100, 100, 100, 100, 100, 100, 100, 500);

        assertThat(plan(Scope.NEEDED)).containsExactly(500L, 500L);
        assertThat(new Compactor(TINY, space).plan(table, Scope.NEEDED)).hasSize(2);
        assertThat(plan(Scope.EVERYTHING)).containsExactly(1500L);
    }

    @Test
    void tooFewSmallFilesWait() {
        add(1, 1, 1);
        assertThat(plan(Scope.NEEDED)).isEmpty();
        add(1);
        assertThat(plan(Scope.NEEDED)).containsExactly(4L);
    }

    @Test
    void aTrickleDoesNotRewriteALargeFile() {
        add(300, 1, 1, 1, 1);
        assertThat(plan(Scope.NEEDED)).containsExactly(4L);
    }

    @Test
    void twoFilesThatMakeAWellSizedOneAreMerged() {
        add(300, 150);
        assertThat(plan(Scope.NEEDED)).containsExactly(450L);
    }

    @Test
    void aMuchDeletedFileIsRewrittenAlone() {
        DataFile light = file(500).build();
        DataFile heavy = file(510).build();
        table.newAppend().appendFile(light).appendFile(heavy).commit();
        delete(light, 290);
        delete(heavy, 310);

        assertThat(plan(Scope.NEEDED)).containsExactly(510L);
    }

    @Test
    void aFileInAnotherOrderIsRewrittenWhateverItsSize() {
        add(900);
        assertThat(plan(Scope.NEEDED)).isEmpty();
        table.replaceSortOrder().desc("text").commit();
        assertThat(plan(Scope.NEEDED)).containsExactly(900L);
    }

    @Test
    void groupsKeepToOnePartitionOfOneSpec() {
        add(1, 2);
        table.updateSpec().addField("part", Expressions.bucket("n", 2)).commit();
        table.newAppend()
                .appendFile(file(10).withPartitionPath("part=0").build())
                .appendFile(file(20).withPartitionPath("part=1").build())
                .appendFile(file(30).withPartitionPath("part=1").build())
                .commit();

        assertThat(plan(Scope.EVERYTHING)).containsExactlyInAnyOrder(3L, 10L, 50L);
    }

    @Test
    void filesOfOtherFormatsAreLeftAlone() {
        table.newAppend()
                .appendFile(file(1).withFormat(FileFormat.AVRO).build())
                .commit();
        assertThat(plan(Scope.EVERYTHING)).isEmpty();
    }

    /** The size of each group in MiB. */
    private List<Long> plan(Scope scope) {
        return new Compactor(CompactionOptions.defaults(), space)
                .plan(table, scope).stream().map(group -> group.bytes() >> 20).toList();
    }

    private void add(long... mebibytes) {
        AppendFiles append = table.newAppend();
        for (long size : mebibytes) {
            append.appendFile(file(size).build());
        }
        append.commit();
    }

    private DataFiles.Builder file(long mebibytes) {
        return DataFiles.builder(table.spec())
                .withPath(table.location() + "/" + UUID.randomUUID() + ".parquet")
                .withFileSizeInBytes(mebibytes << 20)
                .withRecordCount(1000)
                .withSortOrder(table.sortOrder());
    }

    private void delete(DataFile file, int rowCount) {
        table.newRowDelta()
                .addDeletes(FileMetadata.deleteFileBuilder(table.spec())
                        .ofPositionDeletes()
                        .withPath(file.location() + ".puffin")
                        .withFileSizeInBytes(100)
                        .withReferencedDataFile(file.location())
                        .withContentOffset(4)
                        .withContentSizeInBytes(50)
                        .withRecordCount(rowCount)
                        .build())
                .commit();
    }
}
