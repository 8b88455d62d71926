package io.riffle.compaction.sort;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import io.riffle.compaction.error.LakeException;
import io.riffle.compaction.error.Reason;
import java.util.zip.CRC32C;

/**
 * A run on disk. Compressing takes a good part of a rewrite's time, so it begins only when the quota starts to matter.
 *
 * <pre>
 * run   = block*
 * block = storedLength:int rawLength:int crc:int (entry* | zstd(entry*))
 * entry = keyLength:int valueLength:int key value
 * </pre>
 */
final class SpilledRun implements Run {
    private static final int BLOCK_HEADER_BYTES = 3 * Integer.BYTES;
    private static final int ENTRY_HEADER_BYTES = 2 * Integer.BYTES;
    /** One of zstd's fast levels: a spill is read once, and soon. */
    private static final int LEVEL = -1;

    private final SpillFile file;
    private final boolean compressed;
    private long entryCount;
    private int largestBlockBytes;

    private SpilledRun(SpillFile file, boolean compressed) {
        this.file = file;
        this.compressed = compressed;
    }

    static SpilledRun write(Cursor entries, SpillSpace space, int blockBytes) {
        SpilledRun run = new SpilledRun(space.newFile(), !space.isRoomy());
        try (ZstdCompressCtx zstd = new ZstdCompressCtx().setLevel(LEVEL)) {
            Bytes block = new Bytes();
            Bytes stored = new Bytes();
            while (entries.next()) {
                int keyLength = entries.keyEnd() - entries.keyStart();
                int valueLength = entries.valueEnd() - entries.valueStart();
                block.writeInt(keyLength);
                block.writeInt(valueLength);
                block.write(entries.key(), entries.keyStart(), keyLength);
                block.write(entries.value(), entries.valueStart(), valueLength);
                run.entryCount++;
                if (block.size() >= blockBytes) {
                    run.append(block, stored, zstd);
                }
            }
            if (block.size() > 0) {
                run.append(block, stored, zstd);
            }
            return run;
        } catch (RuntimeException | Error failure) {
            run.close();
            throw failure;
        }
    }

    private void append(Bytes block, Bytes stored, ZstdCompressCtx zstd) {
        int length = block.size();
        stored.clear();
        stored.extend(BLOCK_HEADER_BYTES);
        if (compressed) {
            int bound = (int) Zstd.compressBound(length);
            stored.extend(bound);
            length = zstd.compressByteArray(stored.array(), BLOCK_HEADER_BYTES, bound, block.array(), 0, length);
        } else {
            stored.write(block.array(), 0, length);
        }
        Bytes.putInt(stored.array(), 0, length);
        Bytes.putInt(stored.array(), Integer.BYTES, block.size());
        Bytes.putInt(stored.array(), 2 * Integer.BYTES, checksum(block.array(), block.size()));
        file.append(stored.array(), BLOCK_HEADER_BYTES + length);
        largestBlockBytes = Math.max(largestBlockBytes, block.size());
        block.clear();
    }

    private static int checksum(byte[] block, int length) {
        CRC32C checksum = new CRC32C();
        checksum.update(block, 0, length);
        return (int) checksum.getValue();
    }

    long storedBytes() {
        return file.size();
    }

    @Override
    public long entryCount() {
        return entryCount;
    }

    @Override
    public long openBytes() {
        return 2L * largestBlockBytes;
    }

    @Override
    public Cursor open() {
        return new Reader();
    }

    @Override
    public void close() {
        file.close();
    }

    private final class Reader extends Cursor {
        private final byte[] header = new byte[BLOCK_HEADER_BYTES];
        private final byte[] block = new byte[largestBlockBytes];
        private final Bytes stored = new Bytes();
        private long position;
        private int at;
        private int end;

        @Override
        public boolean next() {
            if (at == end) {
                if (position == file.size()) {
                    return false;
                }
                readBlock();
            }
            int keyEnd = at + ENTRY_HEADER_BYTES + Bytes.intAt(block, at);
            int valueEnd = keyEnd + Bytes.intAt(block, at + Integer.BYTES);
            showKey(block, at + ENTRY_HEADER_BYTES, keyEnd);
            showValue(block, keyEnd, valueEnd);
            at = valueEnd;
            return true;
        }

        private void readBlock() {
            file.read(position, header, BLOCK_HEADER_BYTES);
            int length = Bytes.intAt(header, 0);
            end = Bytes.intAt(header, Integer.BYTES);
            if (compressed) {
                stored.clear();
                stored.extend(length);
                file.read(position + BLOCK_HEADER_BYTES, stored.array(), length);
                Zstd.decompressByteArray(block, 0, end, stored.array(), 0, length);
            } else {
                file.read(position + BLOCK_HEADER_BYTES, block, length);
            }
            if (checksum(block, end) != Bytes.intAt(header, 2 * Integer.BYTES)) {
                throw new LakeException(Reason.STORAGE, "a spill has changed on the disk");
            }
            position += BLOCK_HEADER_BYTES + length;
            at = 0;
        }
    }
}
