/** The API's replies carry this header while their data may be incomplete. Its value is text for a person. */
export const WARNING_HEADER = "runlight-warning";
