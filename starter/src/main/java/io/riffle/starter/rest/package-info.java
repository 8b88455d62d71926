/** The routes under {@code /v1}. Rows go from batches straight into the response. */
@NullMarked
package io.riffle.starter.rest;

import org.jspecify.annotations.NullMarked;
