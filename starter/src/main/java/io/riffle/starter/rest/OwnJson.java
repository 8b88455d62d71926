package io.riffle.starter.rest;

import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.Order;
import org.springframework.core.io.Resource;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageConverters;
import org.springframework.http.converter.json.JacksonJsonHttpMessageConverter;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Has Riffle's routes read and write JSON by Jackson's defaults, whatever the application has set for its own. */
@Order(Ordered.HIGHEST_PRECEDENCE)
public class OwnJson implements WebMvcConfigurer {
    @Override
    public void configureMessageConverters(HttpMessageConverters.ServerBuilder converters) {
        converters.addCustomConverter(new Converter());
    }

    private static final class Converter extends JacksonJsonHttpMessageConverter {
        @Override
        public boolean canRead(ResolvableType type, @Nullable MediaType mediaType) {
            return applies(type.toClass()) && super.canRead(type, mediaType);
        }

        @Override
        public boolean canWrite(ResolvableType type, Class<?> valueType, @Nullable MediaType mediaType) {
            return applies(valueType) && super.canWrite(type, valueType, mediaType);
        }

        @Override
        public boolean canWrite(Class<?> type, @Nullable MediaType mediaType) {
            return applies(type) && super.canWrite(type, mediaType);
        }

        private static boolean applies(Class<?> type) {
            RequestAttributes request = RequestContextHolder.getRequestAttributes();
            return type != byte[].class
                    && type != String.class
                    && !Resource.class.isAssignableFrom(type)
                    && request != null
                    && request.getAttribute(
                                    HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE, RequestAttributes.SCOPE_REQUEST)
                            instanceof HandlerMethod route
                    && route.getBeanType().getPackageName().equals(OwnJson.class.getPackageName());
        }
    }
}
