package lang.vm;

import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** What a guest may do with a host object: use its public fields and methods, but for those of Object. */
final class Members {
    static final Map<String, HostFunction> FUNCTIONS = Map.of(
        "std.host.get", given -> get(given.get(0), (String) given.get(1)),
        "std.host.call", given -> call(given.get(0), (String) given.get(1), (List<?>) given.get(2)),
        "std.host.is_instance", given -> typesOf(given.get(0).getClass())
            .anyMatch(type -> type.getSimpleName().equals(given.get(1)) || type.getName().equals(given.get(1))));

    /** Through any of these a guest could reach the whole JVM. */
    private static final List<Class<?>> SEALED =
        List.of(Class.class, ClassLoader.class, Module.class, Member.class, Thread.class);
    private static final Object NO_FIT = new Object();

    private Members() { }

    private static Stream<Class<?>> typesOf(Class<?> type) {
        Stream<Class<?>> bases = Stream.concat(Stream.of(type.getSuperclass()), Arrays.stream(type.getInterfaces()));
        return Stream.concat(Stream.of(type), bases.filter(Objects::nonNull).flatMap(Members::typesOf));
    }

    /** The guest's {@code has_role} also finds {@code hasRole}. */
    private static boolean offers(Object target, Member member, String name) {
        return member.getName().replace("_", "").equalsIgnoreCase(name.replace("_", ""))
            && !name.startsWith("_") && !member.getName().startsWith("_")
            && !Modifier.isStatic(member.getModifiers()) && member.getDeclaringClass() != Object.class
            && SEALED.stream().noneMatch(type -> type.isInstance(target));
    }

    /** A method of a class that its module hides can be called through one of its bases. */
    private static List<Method> methods(Object target, String name, int count) {
        return typesOf(target.getClass()).flatMap(type -> Arrays.stream(type.getMethods()))
            .filter(method -> method.getParameterCount() == count && offers(target, method, name))
            .filter(Method::trySetAccessible)
            .sorted(Comparator.comparing(Method::toString))
            .toList();
    }

    private static Object get(Object target, String name) throws Exception {
        for (Field field : target.getClass().getFields()) {
            if (offers(target, field, name) && field.trySetAccessible()) {
                return field.get(target);
            }
        }
        for (String getter : List.of(name, "get_" + name, "is_" + name)) {
            if (!name.startsWith("_") && !methods(target, getter, 0).isEmpty()) {
                return call(target, getter, List.of());
            }
        }
        throw new NoSuchFieldException("a guest cannot use " + target.getClass().getSimpleName() + "." + name);
    }

    /** Among overloads, one that needs no conversion wins. */
    private static Object call(Object target, String name, List<?> arguments) throws Exception {
        List<Method> methods = methods(target, name, arguments.size());
        for (boolean converting : new boolean[] {false, true}) {
            for (Method method : methods) {
                var fitted = new Object[arguments.size()];
                Arrays.setAll(fitted, i -> fit(arguments.get(i), method.getParameterTypes()[i], converting));
                if (Arrays.stream(fitted).noneMatch(argument -> argument == NO_FIT)) {
                    return invoke(method, target, fitted);
                }
            }
        }
        throw new NoSuchMethodException(
            "a guest cannot call " + target.getClass().getSimpleName() + "." + name + " with these arguments");
    }

    private static Object fit(Object value, Class<?> type, boolean converting) {
        if (value == null) {
            return type.isPrimitive() ? NO_FIT : null;
        }
        Class<?> boxed = MethodType.methodType(type).wrap().returnType();
        if (boxed.isInstance(value)) {
            return value;
        } else if (converting && value instanceof Long number && boxed == Integer.class) {
            return number == number.intValue() ? (Object) number.intValue() : NO_FIT;
        } else if (converting && value instanceof Number number && boxed == Double.class) {
            return number.doubleValue();
        } else if (converting && value instanceof Number number && boxed == Float.class) {
            return number.floatValue();
        }
        return NO_FIT;
    }

    private static Object invoke(Method method, Object target, Object[] arguments) throws Exception {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException wrapper) {
            if (wrapper.getCause() instanceof Error error) {
                throw error;
            }
            throw wrapper.getCause() instanceof Exception cause ? cause : wrapper;
        }
    }
}
