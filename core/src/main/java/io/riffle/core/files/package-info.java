/** Work on local files. */
@NullMarked
package io.riffle.core.files;

import org.jspecify.annotations.NullMarked;
