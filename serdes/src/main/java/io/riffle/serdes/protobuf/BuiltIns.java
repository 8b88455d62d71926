package io.riffle.serdes.protobuf;

import com.google.protobuf.AnyProto;
import com.google.protobuf.ApiProto;
import com.google.protobuf.DescriptorProtos;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DurationProto;
import com.google.protobuf.EmptyProto;
import com.google.protobuf.FieldMaskProto;
import com.google.protobuf.SourceContextProto;
import com.google.protobuf.StructProto;
import com.google.protobuf.TimestampProto;
import com.google.protobuf.TypeProto;
import com.google.protobuf.WrappersProto;
import com.google.type.CalendarPeriodProto;
import com.google.type.ColorProto;
import com.google.type.DateProto;
import com.google.type.DateTimeProto;
import com.google.type.DayOfWeekProto;
import com.google.type.DecimalProto;
import com.google.type.ExprProto;
import com.google.type.FractionProto;
import com.google.type.IntervalProto;
import com.google.type.LatLngProto;
import com.google.type.MoneyProto;
import com.google.type.MonthProto;
import com.google.type.PhoneNumberProto;
import com.google.type.PostalAddressProto;
import com.google.type.QuaternionProto;
import com.google.type.TimeOfDayProto;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The files that a schema may import without a reference, since Confluent's serializers register none for them. */
final class BuiltIns {
    private static final String DECIMAL =
            "package confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }";

    private static final Map<String, FileDescriptor> FILES = Stream.of(
                    AnyProto.getDescriptor(),
                    ApiProto.getDescriptor(),
                    DurationProto.getDescriptor(),
                    EmptyProto.getDescriptor(),
                    FieldMaskProto.getDescriptor(),
                    SourceContextProto.getDescriptor(),
                    StructProto.getDescriptor(),
                    TimestampProto.getDescriptor(),
                    TypeProto.getDescriptor(),
                    WrappersProto.getDescriptor(),
                    CalendarPeriodProto.getDescriptor(),
                    ColorProto.getDescriptor(),
                    DateProto.getDescriptor(),
                    DateTimeProto.getDescriptor(),
                    DayOfWeekProto.getDescriptor(),
                    DecimalProto.getDescriptor(),
                    ExprProto.getDescriptor(),
                    FractionProto.getDescriptor(),
                    IntervalProto.getDescriptor(),
                    LatLngProto.getDescriptor(),
                    MoneyProto.getDescriptor(),
                    MonthProto.getDescriptor(),
                    PhoneNumberProto.getDescriptor(),
                    PostalAddressProto.getDescriptor(),
                    QuaternionProto.getDescriptor(),
                    TimeOfDayProto.getDescriptor(),
                    DescriptorProtos.getDescriptor(),
                    confluent("confluent/meta.proto", "package confluent;"),
                    confluent("confluent/type/decimal.proto", DECIMAL),
                    // Python's client has it under this name.
                    confluent("confluent/types/decimal.proto", DECIMAL))
            .collect(Collectors.toMap(FileDescriptor::getName, file -> file));

    private static final Map<String, List<String>> SHAPES = FILES.values().stream()
            .flatMap(file -> file.getMessageTypes().stream())
            .collect(Collectors.toMap(Descriptor::getFullName, BuiltIns::shape, (one, same) -> one));

    private BuiltIns() {}

    private static FileDescriptor confluent(String name, String text) {
        try {
            return FileDescriptor.buildFrom(
                    ProtoText.describe(name, "syntax = \"proto3\"; " + text), new FileDescriptor[0]);
        } catch (DescriptorValidationException e) {
            throw new IllegalStateException(e);
        }
    }

    static Optional<FileDescriptor> file(String name) {
        return Optional.ofNullable(FILES.get(name));
    }

    /** A type's full name if it is one of these files', and has the fields that it has there. Else the empty string. */
    static String nameOf(Descriptor type) {
        List<String> shape = SHAPES.get(type.getFullName());
        return shape != null && shape.equals(shape(type)) ? type.getFullName() : "";
    }

    private static List<String> shape(Descriptor type) {
        return type.getFields().stream()
                .map(field ->
                        field.getNumber() + " " + field.getType() + " " + field.isRepeated() + " " + field.isMapField())
                .toList();
    }
}
