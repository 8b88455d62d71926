/** Diffs held by column, and what is done to them in bulk: gathering, sorting, summing, hashing and encoding. Nothing here knows SQL types, since every type is stored in a form whose plain order is its SQL order. */
@NullMarked
package io.riffle.core.batch;

import org.jspecify.annotations.NullMarked;
