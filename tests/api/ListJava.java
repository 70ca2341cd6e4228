import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prints the public API of a jar that is on the class path, one fact a line. Takes that jar. */
final class ListJava {
  private static final Set<String> facts = new TreeSet<>();

  public static void main(String[] arguments) throws Exception {
    try (JarFile jar = new JarFile(arguments[0])) {
      for (String file : jar.stream().map(Object::toString).toList()) {
        if (!file.endsWith(".class")) continue;
        String name = file.replaceFirst("\\.class$", "").replace('/', '.');
        Class<?> type = Class.forName(name, false, ListJava.class.getClassLoader());
        if (Modifier.isPublic(type.getModifiers())) describe(type);
      }
    }
    for (String fact : facts) System.out.println(fact.replace("java.lang.", ""));
  }

  /** An inherited member is listed as the type's own, so that it may move to a base. */
  private static void describe(Class<?> type) throws IllegalAccessException {
    String name = type.getName();
    facts.add(name + (type.isInterface() ? " is an interface" : " is a class"));
    bases(type).forEach(base -> facts.add(name + " extends " + base.getName()));
    if (type.isRecord()) facts.add(name + " is a record of " + list(type.getRecordComponents()));
    if (!Modifier.isFinal(type.getModifiers()) && type.getConstructors().length > 0) {
      facts.add(name + " can be extended");
    }
    for (var constructor : type.getConstructors()) facts.add(name + signature(constructor));
    for (Method method : type.getMethods()) {
      if (method.isSynthetic() || !isOurs(method) || isOfEveryObject(method)) continue;
      String result = method.getGenericReturnType().getTypeName();
      for (TypeVariable<?> variable : method.getTypeParameters()) {
        result += " where " + variable + " extends " + list(variable.getBounds());
      }
      facts.add(name + "." + method.getName() + signature(method) + kind(method) + result);
    }
    for (Field field : type.getFields()) {
      String fact = name + "." + field.getName() + kind(field);
      fact += field.getGenericType().getTypeName();
      if (!Modifier.isFinal(field.getModifiers())) facts.add(fact + ", settable");
      facts.add(hasFixedValue(field) ? fact + " = " + field.get(null) : fact);
    }
  }

  private static Stream<Class<?>> bases(Class<?> type) {
    return Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
        .flatMap(base -> Stream.concat(Stream.of(base), bases(base)))
        .filter(base -> base != Object.class && Modifier.isPublic(base.getModifiers()));
  }

  private static boolean isOurs(Member member) {
    return member.getDeclaringClass().getName().startsWith("gpubaton.");
  }

  private static boolean isOfEveryObject(Method method) {
    return Set.of("equals", "hashCode", "toString").contains(method.getName());
  }

  private static boolean hasFixedValue(Field field) {
    return Modifier.isStatic(field.getModifiers())
        && Modifier.isFinal(field.getModifiers())
        && (field.getType().isPrimitive() || field.getType() == String.class)
        && !field.getName().matches("GPB_VERSION_(MINOR|PATCH)");
  }

  private static String kind(Member member) {
    return Modifier.isStatic(member.getModifiers()) ? ": static " : ": ";
  }

  private static String signature(Executable callable) {
    String parameters = list(callable.getGenericParameterTypes());
    if (callable.isVarArgs()) parameters = parameters.replaceFirst("\\[]$", "...");
    String thrown = list(callable.getGenericExceptionTypes());
    return "(" + parameters + ")" + (thrown.isEmpty() ? "" : " throws " + thrown);
  }

  private static String list(Object[] items) {
    return Arrays.stream(items)
        .map(item -> item instanceof Type type ? type.getTypeName() : item.toString())
        .collect(Collectors.joining(", "));
  }
}
