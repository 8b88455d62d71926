package io.riffle.topology.pool;

import io.riffle.core.time.Time;
import io.riffle.topology.epoch.Letter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * One call of a {@link Crew}, in which its workers give the tasks turns. It ends when its time is up or nothing is due, and no letter is on
 * its way between them.
 *
 * <p>Readers wait for steps and not for merges. So while a commit is wanted, merges get turns only beside steps that take long.
 */
final class Call {
    /** A call lasts at most so many turns of the longest kind. */
    private static final int TURNS = 3;

    private static final class Member {
        final Task task;
        List<Letter> mail = new ArrayList<>();
        long stepsAtMillis;
        long mergesAtMillis;
        boolean isBusy;
        boolean hasHadTurn;

        Member(Task task) {
            this.task = task;
            look();
        }

        void look() {
            stepsAtMillis = task.stepsAtMillis();
            mergesAtMillis = task.mergesAtMillis();
        }
    }

    private final Time time;
    private final long workMillis;
    private final long startMillis;
    private final Executor helpers;
    private final Lock lock = new ReentrantLock();
    private final Condition turnEnded = lock.newCondition();

    /** In the order of their turns. */
    private final Set<Member> members = new LinkedHashSet<>();

    private final Map<Integer, Member> reachable = new HashMap<>();
    private final SortedMap<Integer, List<Letter>> outbox = new TreeMap<>();
    private int spareHelpers;
    private int busy;
    private boolean isUrgent;
    private boolean isOver;
    private @Nullable Throwable failure;

    Call(Pool pool, Executor helpers, int workers) {
        this.time = pool.resources().time();
        this.workMillis = pool.resources().pace().workMillis();
        this.startMillis = time.millis();
        this.helpers = helpers;
        this.spareHelpers = workers - 1;
    }

    /** Takes whether the task may be given letters in memory. */
    void add(Task task, boolean isReachable) {
        Member member = new Member(task);
        members.add(member);
        if (isReachable) {
            reachable.put(task.index(), member);
        }
    }

    /** Throws what any turn has thrown, once all have ended. */
    void run() {
        lock.lock();
        try {
            for (work(); busy > 0; work()) {
                turnEnded.awaitUninterruptibly();
            }
            isOver = true;
        } finally {
            lock.unlock();
        }
        if (failure instanceof Error error) {
            throw error;
        } else if (failure instanceof RuntimeException exception) {
            throw exception;
        }
    }

    private void help() {
        lock.lock();
        try {
            work();
            spareHelpers++;
        } finally {
            lock.unlock();
        }
    }

    /** Holds the lock but for the turns. */
    private void work() {
        for (Member member = next(); member != null; member = next()) {
            long now = time.millis();
            Task.Turn turn = new Task.Turn(
                    member.mail,
                    isInTime(member, now),
                    mayMerge(now),
                    Math.min(now + workMillis, startMillis + TURNS * workMillis));
            member.mail = new ArrayList<>();
            member.isBusy = true;
            member.hasHadTurn = true;
            busy++;
            try {
                if (spareHelpers > 0 && next() != null) {
                    spareHelpers--;
                    helpers.execute(this::help);
                }
                post(withoutLock(member, turn));
            } catch (RuntimeException | Error e) {
                failure = e;
            }
            member.isBusy = false;
            busy--;
            members.remove(member);
            members.add(member);
            turnEnded.signal();
        }
    }

    private Task.Output withoutLock(Member member, Task.Turn turn) {
        lock.unlock();
        Task.Output output;
        try {
            output = member.task.take(turn);
        } finally {
            lock.lock();
        }
        member.look();
        return output;
    }

    private void post(Task.Output output) {
        isUrgent |= output.isUrgent();
        for (Task.Posted posted : output.letters()) {
            Member receiver = reachable.get(posted.task());
            if (receiver != null) {
                receiver.mail.add(posted.letter());
            } else {
                outbox.computeIfAbsent(posted.task(), unused -> new ArrayList<>())
                        .addAll(Pieces.cut(posted.letter()));
                isUrgent |= posted.isAwaited();
            }
        }
    }

    private @Nullable Member next() {
        if (isOver || failure != null) {
            return null;
        }
        long now = time.millis();
        boolean mayMerge = mayMerge(now);
        for (Member member : members) {
            boolean isDue = member.stepsAtMillis <= now || (mayMerge && member.mergesAtMillis <= now);
            if (!member.isBusy && (!member.mail.isEmpty() || (isDue && isInTime(member, now)))) {
                return member;
            }
        }
        return null;
    }

    private boolean isInTime(Member member, long now) {
        return !member.hasHadTurn || now < startMillis + TURNS * workMillis;
    }

    private boolean mayMerge(long now) {
        return workMillis == 0
                || (now < startMillis + workMillis
                        ? !isUrgent
                        : members.stream().anyMatch(member -> member.stepsAtMillis <= now));
    }

    /** The letters that must go through the exchange topic, by task. */
    SortedMap<Integer, List<Letter>> outbox() {
        return outbox;
    }

    boolean isUrgent() {
        return isUrgent;
    }
}
