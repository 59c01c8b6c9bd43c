package dev.lakerail.connect;

/** What can go wrong with the configuration, the connection or a call to the service. */
public enum ConnectError implements ErrorCode {
  INVALID_SETTING(
      "A property has a value that Lakerail can't use.",
      "Set the property that the message names to one of the forms that it lists.");

  private final String meaning;
  private final String remedy;

  ConnectError(String meaning, String remedy) {
    this.meaning = meaning;
    this.remedy = remedy;
  }

  @Override
  public String meaning() {
    return meaning;
  }

  @Override
  public String remedy() {
    return remedy;
  }
}
