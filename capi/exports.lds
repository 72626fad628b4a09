/* A node never changes once released. New functions go in a new node. */
SLUICE_1 {
  global:
    SluiceConfigureThreads;
    SluiceErrorCode;
    SluiceErrorFree;
    SluiceErrorMessage;
    SluiceSessionFree;
    SluiceSessionInput;
    SluiceSessionInputCount;
    SluiceSessionLoad;
    SluiceSessionOutput;
    SluiceSessionOutputCount;
    SluiceSessionRun;
    SluiceSpecName;
    SluiceSpecRank;
    SluiceSpecShape;
    SluiceSpecType;
    SluiceTensorData;
    SluiceTensorFree;
    SluiceTensorRank;
    SluiceTensorShape;
    SluiceTensorType;
    SluiceTensorWrap;
    SluiceVariant;
    SluiceVersion;
  local:
    *;
};

SLUICE_2 {
  global:
    SluiceInfo;
    SluiceSessionExplain;
    SluiceSessionLoadFromMemory;
    SluiceSessionRunInto;
    SluiceSpecContents;
    SluiceSpecIsOptional;
    SluiceTensorAllocate;
    SluiceTensorFromStrings;
    SluiceTensorItem;
    SluiceTensorItemCount;
    SluiceTensorMap;
    SluiceTensorSequence;
    SluiceTensorString;
    SluiceTensorWrapBuffer;
    SluiceTextFree;
} SLUICE_1;
