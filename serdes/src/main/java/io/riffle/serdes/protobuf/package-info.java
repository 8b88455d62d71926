/** Protobuf: its schemas, and its messages in and out. */
@NullMarked
package io.riffle.serdes.protobuf;

import org.jspecify.annotations.NullMarked;
