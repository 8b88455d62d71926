package io.riffle.kafka;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import org.apache.kafka.clients.ClientRequest;
import org.apache.kafka.clients.KafkaClient;
import org.apache.kafka.clients.RequestCompletionHandler;
import org.apache.kafka.common.requests.AbstractRequest;
import org.slf4j.LoggerFactory;

/**
 * Sees the requests of one of Kafka's clients, and their responses. Kafka has no public hook for this, so a tap goes in by
 * private fields, and only into {@linkplain KafkaVersion#hasKnownInternals the tested version}. Where it cannot, its user must do without,
 * which is only slower.
 */
@FunctionalInterface
interface ClientTap {
    /** May change a request that is about to be sent. Returns what is to get the response. */
    RequestCompletionHandler onRequest(AbstractRequest.Builder<?> request, RequestCompletionHandler handler);

    /** Takes the fields that lead from a client that is still unused to its network. Returns whether the tap is in. */
    default boolean install(Object client, String... path) {
        try {
            Object owner = client;
            for (int step = 0; step < path.length - 1; step++) {
                owner = field(owner, path[step]).get(owner);
            }
            Field network = field(owner, path[path.length - 1]);
            network.set(owner, around((KafkaClient) network.get(owner)));
            return true;
        } catch (ReflectiveOperationException | RuntimeException e) {
            LoggerFactory.getLogger(ClientTap.class)
                    .warn("This version of Kafka's client takes records one by one, which is slower: {}", e.toString());
            return false;
        }
    }

    private static Field field(Object owner, String name) throws NoSuchFieldException {
        for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    return field;
                }
            }
        }
        throw new NoSuchFieldException(name);
    }

    private Object around(KafkaClient network) {
        return Proxy.newProxyInstance(
                KafkaClient.class.getClassLoader(), new Class<?>[] {KafkaClient.class}, (proxy, method, arguments) -> {
                    // No sooner, since a consumer expects its own handler in a request that it could not send.
                    if (method.getName().equals("send")
                            && arguments[0] instanceof ClientRequest request
                            && request.callback() != null) {
                        arguments[0] = tapped(request, network);
                    }
                    try {
                        return method.invoke(network, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getTargetException();
                    }
                });
    }

    /** A request that is made anew has another number, by which a producer would not know its transaction's answers. */
    private ClientRequest tapped(ClientRequest request, KafkaClient network) {
        RequestCompletionHandler handler = onRequest(request.requestBuilder(), request.callback());
        return handler == request.callback()
                ? request
                : network.newClientRequest(
                        request.destination(),
                        request.requestBuilder(),
                        request.createdTimeMs(),
                        request.expectResponse(),
                        request.requestTimeoutMs(),
                        handler);
    }
}
