package gpubaton;

/** A status other than GPB_OK. Its message is the library's. */
public final class GpbException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String operation;
  private final String cause;
  private final String remedy;
  private final String driver;
  private final int status;
  private final long driverCode;

  GpbException(
      String message,
      String operation,
      String cause,
      String remedy,
      String driver,
      int status,
      long driverCode) {
    super(message);
    this.operation = operation;
    this.cause = cause;
    this.remedy = remedy;
    this.driver = driver;
    this.status = status;
    this.driverCode = driverCode;
  }

  /** One of the GPB_ERROR_ constants. */
  public int status() {
    return status;
  }

  /** The function that failed. */
  public String operation() {
    return operation;
  }

  /** What was wrong. */
  public String cause() {
    return cause;
  }

  /** What to do about it, or "". */
  public String remedy() {
    return remedy;
  }

  /** "CUDA", "Vulkan", "GL" or "EGL" if a driver refused, or "". */
  public String driver() {
    return driver;
  }

  /** That driver's own code. */
  public long driverCode() {
    return driverCode;
  }
}
