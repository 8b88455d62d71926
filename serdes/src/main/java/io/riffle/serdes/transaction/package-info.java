/** What messages say of the transactions and epochs that they belong to. */
@NullMarked
package io.riffle.serdes.transaction;

import org.jspecify.annotations.NullMarked;
