<!-- For a cluster, copy this file to /etc/clickhouse-server/users.d/ on every node, beside users.xml.
     The ids make ClickHouse add these grants to those of users.xml, which they would otherwise replace. -->
<clickhouse>
  <users>
    <runlight_writer>
      <grants>
        <query id="nodes">GRANT SELECT ON system.clusters</query>
        <!-- This table exists only if the server has a Keeper. The grant shows that it exists, and none of its rows. -->
        <query id="keeper">GRANT SHOW TABLES ON system.zookeeper</query>
        <!-- The collector reads this table to learn that its replica is read-only before a write fails. -->
        <query id="replicas">GRANT SELECT ON system.replicas</query>
        <query id="on-cluster">GRANT CLUSTER ON *.*</query>
        <query id="distributed">GRANT TABLE ENGINE ON Distributed, REMOTE ON *.*</query>
        <query id="replicated">GRANT TABLE ENGINE ON ReplicatedMergeTree, TABLE ENGINE ON ReplicatedReplacingMergeTree</query>
      </grants>
    </runlight_writer>
  </users>
</clickhouse>
