import static gpubaton.Gpubaton.*;
import static org.junit.Assert.*;

import gpubaton.*;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.Test;

/** The binding has all that the headers declare, and no call of it crashes on null. */
public class SurfaceTest {
  @Test
  public void everyFunctionIsCallable() throws Exception {
    Set<String> callable = new TreeSet<>();
    for (Method method : Gpubaton.class.getMethods()) {
      if (method.getName().startsWith("gpb_")) callable.add(method.getName());
    }
    assertEquals(declared("GPB_API [^(;]*?(gpb_\\w+)\\("), callable);
  }

  @Test
  public void everyConstantAndStructIsThere() throws Exception {
    for (String name : declared("(GPB_\\w+)(?: =| +\\d)")) Gpubaton.class.getField(name);
    for (String name : declared("typedef struct (gpb_\\w+) \\{")) javaClass(name);
    for (String name : declared("typedef struct (gpb_\\w+)_handle\\*")) javaClass(name);
    assertEquals(-1L, GPB_FOREVER);
    assertTrue(gpb_version().startsWith(GPB_VERSION_MAJOR + "." + GPB_VERSION_MINOR + "."));
  }

  @Test
  public void noTypeIsOpaque() throws Exception {
    Set<String> owners = declared("typedef struct (gpb_\\w+) \\{");
    owners.add("gpubaton");
    for (String owner : owners) {
      for (Method method : javaClass(owner).getMethods()) {
        assertFalse(method.toString(), method.toString().contains("SWIGTYPE"));
      }
    }
  }

  @Test
  public void nullAndZeroCrashNoFunction() throws Exception {
    for (Method method : Gpubaton.class.getMethods()) {
      if (method.getDeclaringClass() == Gpubaton.class) callWithNothing(null, method);
    }
  }

  @Test
  public void nullAndZeroCrashNoDescriptor() throws Exception {
    for (String name : declared("typedef struct (gpb_\\w+) \\{")) {
      for (var constructor : javaClass(name).getConstructors()) {
        if (constructor.getParameterCount() != 0) continue;
        Object struct = constructor.newInstance();
        for (Method method : struct.getClass().getMethods()) {
          if (method.getDeclaringClass() != Object.class) callWithNothing(struct, method);
        }
      }
    }
  }

  @Test
  public void fieldsKeepTheirValues() {
    byte[] uuid = new byte[GPB_UUID_SIZE];
    Arrays.fill(uuid, (byte) 0xF1);
    GpbExternalMemoryDesc desc = new GpbExternalMemoryDesc();
    desc.setSize(0xFEDCBA9876543210L);
    desc.setDeviceUuid(uuid);
    desc.setHandle(GpbOsHandle.ofDescriptor(7));
    assertEquals(0xFEDCBA9876543210L, desc.getSize());
    assertArrayEquals(uuid, desc.getDeviceUuid());
    assertEquals(new GpbOsHandle(GPB_OS_HANDLE_OPAQUE_FD, 7), desc.getHandle());
    assertThrows(IllegalArgumentException.class, () -> desc.setDeviceUuid(new byte[15]));

    GpbBufferDesc buffer = new GpbBufferDesc();
    buffer.setLayout(new GpbLayout(GPB_FLOAT16, 1L << 40, 3));
    assertEquals(new GpbLayout(GPB_FLOAT16, 1L << 40, 3), buffer.getLayout());
  }

  @Test
  public void aHandleInADescriptorIsNotAReference() {
    try (GpbDevice host = gpb_device_open(GPB_DEVICE_HOST)) {
      GpbGraphicsDesc desc = new GpbGraphicsDesc();
      desc.setDevice(host);
      assertEquals(host, desc.getDevice());
      desc.getDevice().close();
      assertEquals(GPB_DEVICE_HOST, gpb_device_get_info(host).getIndex());
    }
  }

  @Test
  public void anExceptionHasThePartsOfTheError() {
    GpbLayout nineAxes = new GpbLayout(GPB_UINT8, 1, 1, 1, 1, 1, 1, 1, 1, 1);
    GpbException error =
        Support.refused(GPB_ERROR_INVALID_ARGUMENT, () -> gpb_pinned_allocate(null, nineAxes, 0));
    GpbErrorInfo info = gpb_get_error_info();
    assertEquals(gpb_error_message(), error.getMessage());
    assertEquals("gpb_pinned_allocate", error.operation());
    assertTrue(error.getMessage().contains(error.cause()));

    // The strings of a result outlast the library's own.
    Support.refused(GPB_ERROR_INVALID_HANDLE, () -> gpb_get_kind(null));
    assertEquals(error.status(), info.getStatus());
    assertEquals(error.cause(), info.getCause());
    assertEquals(error.remedy(), info.getRemedy());
  }

  private static void callWithNothing(Object target, Method method) throws Exception {
    Object[] nothing =
        Arrays.stream(method.getParameterTypes())
            .map(type -> Array.get(Array.newInstance(type, 1), 0))
            .toArray();
    try {
      if (method.invoke(target, nothing) instanceof GpbObject made) made.close();
    } catch (InvocationTargetException thrown) {
      if (!(thrown.getCause() instanceof RuntimeException)) throw thrown;
    }
  }

  private static Class<?> javaClass(String name) throws ClassNotFoundException {
    Pattern initial = Pattern.compile("(?:^|_)(.)");
    return Class.forName(
        "gpubaton." + initial.matcher(name).replaceAll(found -> found.group(1).toUpperCase()));
  }

  /** The first group of each match in the headers. */
  private static Set<String> declared(String regex) throws Exception {
    Set<String> names = new TreeSet<>();
    try (var headers = Files.newDirectoryStream(Path.of(System.getProperty("headers")), "*.h")) {
      for (Path header : headers) {
        String code = Files.readString(header).replaceAll("(?s)/\\*.*?\\*/", "");
        Pattern.compile(regex).matcher(code).results().forEach(found -> names.add(found.group(1)));
      }
    }
    assertFalse(names.isEmpty());
    return names;
  }
}
