package sluice;

/** A failure, with a message that names its cause. */
public final class SluiceException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The kind of failure. Later releases may add more. */
  public enum Code {
    INVALID_ARGUMENT(3),
    DEADLINE_EXCEEDED(4),
    NOT_FOUND(5),
    PERMISSION_DENIED(7),
    RESOURCE_EXHAUSTED(8),
    FAILED_PRECONDITION(9),
    UNIMPLEMENTED(12),
    INTERNAL(13),
    UNKNOWN(2);

    private final int number;

    Code(int number) {
      this.number = number;
    }

    private static Code numbered(int number) {
      for (Code code : values()) {
        if (code.number == number)
          return code;
      }
      return UNKNOWN;
    }
  }

  private final Code code;

  SluiceException(Code code, String message, Throwable cause) {
    super(message, cause);
    this.code = code;
  }

  SluiceException(Code code, String message) {
    this(code, message, null);
  }

  /** Native code calls this. */
  SluiceException(int code, byte[] message) {
    this(Code.numbered(code), Utf8.decode(message));
  }

  static SluiceException invalid(String message) {
    return new SluiceException(Code.INVALID_ARGUMENT, message);
  }

  public Code getCode() {
    return code;
  }
}
