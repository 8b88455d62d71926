package io.riffle.app.server;

import io.riffle.starter.rest.Departures;
import jakarta.servlet.ServletException;
import java.io.IOException;
import java.util.function.BooleanSupplier;
import org.apache.catalina.Context;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;
import org.apache.coyote.ActionCode;
import org.springframework.boot.tomcat.TomcatContextCustomizer;

/** Lets {@link Departures} see that the client of a request has hung up. */
final class HangUps implements TomcatContextCustomizer {

    @Override
    public void customize(Context context) {
        context.getPipeline().addValve(new ValveBase(true) {
            @Override
            public void invoke(Request request, Response response) throws IOException, ServletException {
                request.setAttribute(Departures.HAS_GONE, (BooleanSupplier) () -> hasEnded(request));
                getNext().invoke(request, response);
            }
        });
    }

    /** Tomcat reads without waiting, and counts the end of the stream as one byte. A further request has more. */
    private static boolean hasEnded(Request request) {
        request.getCoyoteRequest().action(ActionCode.AVAILABLE, true);
        return request.getCoyoteRequest().getAvailable() == 1;
    }
}
