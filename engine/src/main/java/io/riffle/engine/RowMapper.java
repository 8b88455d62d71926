package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.Period;
import java.time.Year;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.Date;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.PropertyName;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.cfg.CoercionAction;
import tools.jackson.databind.cfg.CoercionInputShape;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.bean.BeanDeserializer;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.type.LogicalType;
import tools.jackson.databind.util.ClassUtil;
import tools.jackson.databind.util.TokenBuffer;

/** Makes a program's objects of rows that are written as JSON. It refuses whatever would leave a value out or change one. */
final class RowMapper {
    private static final Set<Class<?>> WHOLE_NUMBERS = Set.of(
            byte.class,
            short.class,
            int.class,
            long.class,
            Byte.class,
            Short.class,
            Integer.class,
            Long.class,
            BigInteger.class);

    private static final Pattern BYTEA = Pattern.compile("\\\\x(?:[0-9a-f]{2})*+");
    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(
                    DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS,
                    DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .enable(EnumFeature.FAIL_ON_NUMBERS_FOR_ENUMS)
            .withCoercionConfig(
                    LogicalType.Boolean,
                    coercions -> coercions.setCoercion(CoercionInputShape.Integer, CoercionAction.Fail))
            .addModule(new SimpleModule()
                    .addDeserializer(byte[].class, new Bytes())
                    .setDeserializerModifier(new Strictness()))
            .build();

    private RowMapper() {}

    static <T> T read(byte[] json, Class<T> type) {
        // A record may leave out columns that share a name, but a map would keep just one of them.
        ObjectReader reader = JSON.readerFor(type);
        return (type.isRecord() ? reader : reader.with(StreamReadFeature.STRICT_DUPLICATE_DETECTION)).readValue(json);
    }

    private static final class Strictness extends ValueDeserializerModifier {
        private static final long serialVersionUID = 1L;

        @Override
        public ValueDeserializer<?> modifyDeserializer(
                DeserializationConfig config, BeanDescription.Supplier type, ValueDeserializer<?> usual) {
            if (WHOLE_NUMBERS.contains(type.getBeanClass())) {
                return new WholeNumbers(usual);
            }
            if (type.getBeanClass() == Duration.class || type.getBeanClass() == Period.class) {
                return new Intervals(usual);
            }
            if (Stream.of(TemporalAccessor.class, TemporalAmount.class, Date.class, Calendar.class)
                    .anyMatch(time -> time.isAssignableFrom(type.getBeanClass()))) {
                return new Times(usual);
            }
            return usual instanceof BeanDeserializer bean
                    ? new Components(bean, Component.all(bean, type.get().getIgnoredPropertyNames(), config))
                    : usual;
        }
    }

    /** Takes 2.00, as a {@code numeric} may be written, for 2. A fraction or a number out of range is refused. */
    private static final class WholeNumbers extends DelegatingDeserializer {
        WholeNumbers(ValueDeserializer<?> usual) {
            super(usual);
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> usual) {
            return new WholeNumbers(usual);
        }

        @Override
        public Object deserialize(JsonParser parser, DeserializationContext context) {
            if (!parser.currentToken().isNumeric()) {
                return super.deserialize(parser, context);
            }
            BigDecimal number = parser.getDecimalValue();
            Class<?> type = ClassUtil.primitiveType(handledType());
            try {
                if (type == long.class) {
                    return number.longValueExact();
                } else if (type == int.class) {
                    return number.intValueExact();
                } else if (type == short.class) {
                    return number.shortValueExact();
                }
                return type == byte.class ? number.byteValueExact() : number.toBigIntegerExact();
            } catch (ArithmeticException e) {
                return context.reportInputMismatch(
                        this, "%s is no %s", number, handledType().getSimpleName());
            }
        }
    }

    /** A {@code bytea} is written in hexadecimal. Within {@code jsonb}, bytes are by custom in Base64. */
    private static final class Bytes extends ValueDeserializer<byte[]> {
        @Override
        public byte[] deserialize(JsonParser parser, DeserializationContext context) {
            boolean isBytea = parser.hasToken(JsonToken.VALUE_STRING)
                    && BYTEA.matcher(parser.getString()).matches();
            return isBytea ? HexFormat.of().parseHex(parser.getString().substring(2)) : parser.getBinaryValue();
        }
    }

    /** A day counts as 24 hours, as it does when PostgreSQL compares intervals. A month has no fixed length. */
    private static final class Intervals extends DelegatingDeserializer {
        Intervals(ValueDeserializer<?> usual) {
            super(usual);
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> usual) {
            return new Intervals(usual);
        }

        @Override
        public Object deserialize(JsonParser parser, DeserializationContext context) {
            String text = parser.hasToken(JsonToken.VALUE_STRING) ? parser.getString() : "";
            if (text.matches("-?P.*")) {
                return super.deserialize(parser, context);
            }
            boolean isDuration = handledType() == Duration.class;
            Optional<Interval> fitting =
                    parse(text).filter(interval -> isDuration ? interval.months() == 0 : interval.micros() == 0);
            if (fitting.isEmpty()) {
                return context.reportInputMismatch(
                        this,
                        "%s is no %s; convert it in the query",
                        parser.getString(),
                        handledType().getSimpleName());
            }
            Interval interval = fitting.get();
            return isDuration
                    ? Duration.ofDays(interval.days()).plus(interval.micros(), ChronoUnit.MICROS)
                    : Period.of(0, interval.months(), interval.days()).normalized();
        }

        /** A bare number would be taken for seconds. */
        private static Optional<Interval> parse(String text) {
            try {
                return text.matches("[-+0-9.]*")
                        ? Optional.empty()
                        : Optional.of((Interval) TextForm.parse(text, Type.of(Kind.INTERVAL)));
            } catch (SqlException e) {
                return Optional.empty();
            }
        }
    }

    /** Jackson would guess a number's unit, and drop the time of day from a date. */
    private static final class Times extends DelegatingDeserializer {
        Times(ValueDeserializer<?> usual) {
            super(usual);
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> usual) {
            return new Times(usual);
        }

        @Override
        public Object deserialize(JsonParser parser, DeserializationContext context) {
            boolean isCount = parser.currentToken().isNumeric() && handledType() != Year.class;
            boolean losesPart = (handledType() == LocalDate.class || handledType() == LocalTime.class)
                    && parser.getString().contains("T");
            return isCount || losesPart
                    ? context.reportInputMismatch(
                            this,
                            "%s is no %s; convert it in the query",
                            parser.getString(),
                            handledType().getSimpleName())
                    : super.deserialize(parser, context);
        }
    }

    /**
     * A component of a record, or a property of a bean.
     *
     * @param spellings the names of the columns that can fill it, the best first
     */
    private record Component(List<String> spellings, boolean optional) {
        static List<Component> all(BeanDeserializer bean, Set<String> ignored, DeserializationConfig config) {
            List<Component> all = new ArrayList<>();
            bean.properties().forEachRemaining(property -> {
                String name = property.getName();
                Stream<String> own =
                        Stream.of(name, PropertyNamingStrategies.SNAKE_CASE.nameForField(config, null, name));
                Stream<String> aliases = property.findAliases(config).stream().map(PropertyName::getSimpleName);
                if (!ignored.contains(property.getName())) {
                    all.add(new Component(
                            Stream.concat(own, aliases).distinct().toList(),
                            property.getType().isReferenceType()));
                }
            });
            return all;
        }

        Component required() {
            return new Component(spellings, false);
        }

        String name() {
            return spellings.get(0);
        }
    }

    /** Finds each component's column, or its key in a jsonb object, and gives the value to Jackson under the component's name. */
    private static final class Components extends DelegatingDeserializer {
        private final List<Component> components;

        Components(ValueDeserializer<?> usual, List<Component> components) {
            super(usual);
            this.components = components;
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> usual) {
            return new Components(usual, components);
        }

        @Override
        public Object deserialize(JsonParser parser, DeserializationContext context) {
            if (!parser.isExpectedStartObjectToken()) {
                return super.deserialize(parser, context);
            }
            // The first object is the row. All rows have the same columns, so there a missing one is always a mistake.
            boolean isRow = context.getAttribute(Components.class) == null;
            context.setAttribute(Components.class, true);
            Map<String, List<TokenBuffer>> values = new LinkedHashMap<>();
            for (String name = parser.nextName(); name != null; name = parser.nextName()) {
                parser.nextToken();
                values.computeIfAbsent(name, unused -> new ArrayList<>()).add(context.bufferAsCopyOfValue(parser));
            }
            TokenBuffer renamed = context.bufferForInputBuffering(parser);
            renamed.writeStartObject();
            for (Component component : components) {
                valueOf(isRow ? component.required() : component, values, context)
                        .ifPresent(value -> write(renamed, component.name(), value));
            }
            // The others are for a type that collects what it does not name.
            components.forEach(component -> component.spellings().forEach(values::remove));
            values.forEach((name, all) -> all.forEach(value -> write(renamed, name, value)));
            renamed.writeEndObject();
            return super.deserialize(renamed.asParserOnFirstToken(context, parser), context);
        }

        private static void write(TokenBuffer object, String name, TokenBuffer value) {
            object.writeName(name);
            object.append(value);
        }

        private Optional<TokenBuffer> valueOf(
                Component component, Map<String, List<TokenBuffer>> values, DeserializationContext context) {
            List<TokenBuffer> found = component.spellings().stream()
                    .map(values::get)
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElse(List.of());
            if (found.size() > 1 || (found.isEmpty() && !component.optional())) {
                context.reportInputMismatch(
                        this,
                        "%s.%s needs one column or key named %s, and finds %s among %s",
                        handledType().getSimpleName(),
                        component.name(),
                        String.join(" or ", component.spellings()),
                        found.size(),
                        values.keySet());
            }
            return found.stream().findFirst();
        }
    }
}
