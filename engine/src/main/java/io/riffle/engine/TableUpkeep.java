package io.riffle.engine;

import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import java.util.List;

/** What an instance does for Riffle's own tables beside writing them. */
record TableUpkeep(TableLog log, TableHistories histories) {
    /** Makes the jobs, and has them woken. */
    List<Job> start(Time time, Plans plans, Pools pools) {
        Job ends =
                time.job("Finding where statements end", Job.Kind.CALL, new StatementEnds(log, pools, time)::advance);
        Job trimming = time.job("Trimming the topics of tables", Job.Kind.UPKEEP, histories::advance);
        Job takeOver = time.job("Taking over the tables", Job.Kind.CALL, () -> {
            log.endAbandoned();
            trimming.wake();
            return Time.NEVER;
        });
        Job breaking = time.job("Ending writes to dropped tables", Job.Kind.CALL, () -> {
            log.breakOffIfDropped();
            return Time.NEVER;
        });
        log.onCatalogChange(breaking::wake);
        pools.onCut(ends::wake);
        plans.onLead(takeOver::wake);
        log.onCommit(trimming::wake);
        return List.of(ends, trimming, takeOver, breaking);
    }
}
