/** With the value `import`, marks an export request as history from a file. */
export const SOURCE_HEADER = "runlight-source";
