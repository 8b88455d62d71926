package io.riffle.starter.api;

import java.util.List;

/**
 * Changes of one epoch of a view. A large epoch comes in several updates; apply them when the last has come.
 *
 * @param snapshot whether these rows are of the view's content, which comes first
 * @param complete whether this is the epoch's last update
 * @param changes those that take rows away come first
 * @param errorCount the errors that stand in the view
 */
public record Update<T>(long epoch, boolean snapshot, boolean complete, List<Change<T>> changes, long errorCount) {
    /** So many copies of a row are added, or if negative taken away. */
    public record Change<T>(long diff, T row) {}
}
