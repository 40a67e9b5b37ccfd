# kubectl create configmap belay-agents --from-file examples/support/support.agent --from-file deploy/belay.toml
# kubectl create secret generic belay --from-literal BELAY_STORE=postgres://… --from-literal BELAY_OPS_TOKEN=…
# kubectl apply -f deploy/kubernetes.yaml
#
# An edit to either ConfigMap loads with no restart, once the kubelet has brought it, which can take a minute.
apiVersion: v1
kind: ConfigMap
metadata:
  name: belay-policies
data:
  refunds.rego: |
    package belay.call

    deny contains {"rule": "refund_limit", "message": "This refund is above the limit"} if {
    	input.action.name == "refund"
    	input.args.amount > data.limits.refund
    }

    ask contains {"rule": "irreversible", "message": "This cannot be undone"} if input.action.effect == "irreversible"
  data.json: |
    {"limits": {"refund": 200}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: belay
spec:
  replicas: 3
  selector:
    matchLabels: { app: belay }
  template:
    metadata:
      labels: { app: belay }
    spec:
      terminationGracePeriodSeconds: 40
      securityContext: { runAsNonRoot: true }
      containers:
        - name: belay
          image: belay # built from deploy/Dockerfile
          args: [serve, /agents, --policy, /policies, --listen, "0.0.0.0:8700", --decision-log, "-"]
          envFrom:
            - secretRef: { name: belay }
          ports:
            - containerPort: 8700
          readinessProbe:
            httpGet: { path: /readyz, port: 8700 }
            timeoutSeconds: 3 # it gives the store 2 s to answer
          livenessProbe:
            httpGet: { path: /healthz, port: 8700 }
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: { seconds: 5 } # until the Service has stopped sending requests
          resources:
            requests: { cpu: 250m, memory: 256Mi }
          securityContext: { readOnlyRootFilesystem: true, allowPrivilegeEscalation: false }
          volumeMounts:
            - { name: agents, mountPath: /agents, readOnly: true }
            - { name: policies, mountPath: /policies, readOnly: true }
      volumes:
        - name: agents
          configMap: { name: belay-agents }
        - name: policies
          configMap: { name: belay-policies }
---
apiVersion: v1
kind: Service
metadata:
  name: belay
spec:
  selector: { app: belay }
  ports:
    - port: 80
      targetPort: 8700
